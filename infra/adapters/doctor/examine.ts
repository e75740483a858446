import type { Config } from '../../../core/config/config.ts';
import { readAndDecide } from '../../../core/pass/planning.ts';
import type { Sources } from '../../../core/pass/read.ts';
import { initialState } from '../../../core/stored/state.ts';
import { messageOf } from '../../../core/support/errors.ts';
import { diagnose } from '../../../core/tools/doctor/doctor.ts';
import { examinationOf } from '../../../core/tools/doctor/examination.ts';
import type { Finding } from '../../../core/tools/doctor/finding.ts';
import type { AwsApi } from '../aws/api.ts';
import type { KubeApi } from '../kubernetes/api.ts';
import { HttpApi } from '../kubernetes/http-api.ts';
import { checkAwsAccess } from './aws-access.ts';
import { readHpaCronJobs, readLaunchTimes, readPolicies, readReservedInstances } from './extras.ts';
import { checkKubernetesAccess } from './kubernetes-access.ts';

export interface Diagnosis {
  readonly findings: Finding[];
  /** What could not be examined, and why. */
  readonly skipped: string[];
}

/** Checks access first if the APIs are live, and then all that can be read. */
export async function examine(kube: KubeApi, aws: AwsApi, sources: Sources, config: Config): Promise<Diagnosis> {
  const checks =
    kube instanceof HttpApi ? [checkKubernetesAccess(kube.transport, config), checkAwsAccess(aws, config)] : [];
  const access = (await Promise.all(checks)).flat();
  const skipped: string[] = [];
  const skip = (what: string) => (error: unknown) => {
    skipped.push(`${what}: ${messageOf(error)}`);
    return [];
  };
  const read = await readAndDecide(sources, config, initialState()).catch((error) => {
    if (!access.length) throw error;
    return void skip('Everything but access')(error);
  });
  if (!read) return { findings: access, skipped };

  const { snapshot, plan, now } = read;
  const pools = plan.pools.map(({ name }) => name);
  const [cronJobs, policies, launches, reserved] = await Promise.all([
    readHpaCronJobs(kube).catch(skip('CronJobs')),
    readPolicies(aws, pools).catch(skip('Scaling policies')),
    readLaunchTimes(aws, pools).catch(skip('Boot times')),
    // No role of Lowtide's has this right, and few people do.
    readReservedInstances(aws).catch(() => []),
  ]);
  const found = diagnose(
    examinationOf(snapshot, plan, { cronJobs, policies, reserved, launchedAt: new Map(launches) }, config, now),
  );
  // A read that was denied has its finding already.
  return { findings: [...access, ...found.filter(({ code }) => code !== 'Unreadable' || !access.length)], skipped };
}

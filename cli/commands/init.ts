import { existsSync } from 'node:fs';
import { compact } from 'es-toolkit';
import { parseValue } from '../../core/config/check.ts';
import { name } from '../../core/config/fields.ts';
import { InputError, messageOf } from '../../core/support/errors.ts';
import { listOf, plural } from '../../core/support/text.ts';
import { type Annotated, importDownscaler } from '../../core/tools/import/downscaler.ts';
import { type Autoscaler, managedPools } from '../../core/tools/import/draft.ts';
import { clusterNames } from '../../core/tools/import/groups.ts';
import { draftConfig } from '../../core/tools/import/import.ts';
import { renderDraft } from '../../core/tools/import/render.ts';
import { allPages } from '../../infra/adapters/aws/api.ts';
import { toGroup } from '../../infra/adapters/aws/convert-groups.ts';
import { collect, type KubeApi } from '../../infra/adapters/kubernetes/api.ts';
import { autoscalerFlagsOf } from '../../infra/adapters/kubernetes/convert/command-lines.ts';
import { toNode } from '../../infra/adapters/kubernetes/convert/node.ts';
import { AUTOSCALER_PRIORITIES } from '../../infra/adapters/kubernetes/listers.ts';
import type { Kind, Raw } from '../../infra/adapters/kubernetes/schema/index.ts';
import { type InputOptions, openApis } from '../inputs.ts';
import { print, saveFile, warn } from '../output.ts';

interface InitOptions extends InputOptions {
  readonly cluster?: string;
  readonly output: string;
  readonly force?: boolean;
}

/** From its Deployment, even one that is scaled to zero, or failing that from a pod. */
async function findAutoscaler(kube: KubeApi, deployed: string[][]): Promise<Autoscaler | undefined> {
  const [flags, ...others] = deployed.length
    ? deployed
    : (await collect(kube, 'Pod', { namespace: 'kube-system' }, ({ spec }) => autoscalerFlagsOf(spec))).slice(0, 1);
  if (others.length) {
    throw new InputError(
      `There are ${deployed.length} Cluster Autoscaler Deployments. Save the one to import with kubectl get -o yaml, and pass that file.`,
    );
  }
  const configMap = flags && (await kube.get('ConfigMap', { namespace: 'kube-system', name: AUTOSCALER_PRIORITIES }));
  return flags && { flags, priorities: configMap?.data?.priorities };
}

function annotatedOf(kind: Kind, { metadata: { name, namespace = name, annotations = {} } }: Raw): Annotated {
  return { kind, namespace, name, annotations };
}

/** Cluster Autoscaler's settings, and the objects that kube-downscaler's may be on. */
async function readImports(kube: KubeApi) {
  const read = (kind: Kind) => collect(kube, kind, {}, (raw) => annotatedOf(kind, raw));
  // Like a snapshot, this needs no right to list CronJobs.
  const readCronJobs = () =>
    read('CronJob').catch((error) => {
      warn(`The annotations of CronJobs were not read: ${messageOf(error)}`);
      return [];
    });
  const [namespaces, deployments, statefulSets, cronJobs] = await Promise.all([
    read('Namespace'),
    collect(kube, 'Deployment', {}, (raw) => ({
      annotated: annotatedOf('Deployment', raw),
      flags: autoscalerFlagsOf(raw.spec?.template?.spec),
    })),
    read('StatefulSet'),
    readCronJobs(),
  ]);
  return {
    autoscaler: await findAutoscaler(kube, compact(deployments.map(({ flags }) => flags))),
    annotated: [...namespaces, ...deployments.map(({ annotated }) => annotated), ...statefulSets, ...cronJobs],
  };
}

export async function init(files: string[], options: InitOptions): Promise<void> {
  const { output, force } = options;
  if (output !== '-' && !force && existsSync(output)) {
    throw new InputError(`${output}: exists already. Pass --force to replace it, or --output - to print instead.`);
  }
  const { kube, aws, dump } = await openApis(files, options);
  const [{ autoscaler, annotated }, instances, pages] = await Promise.all([
    readImports(kube),
    collect(kube, 'Node', {}, (node) => toNode(node).instanceId),
    allPages(aws, 'DescribeAutoScalingGroups', { MaxRecords: 100 }),
  ]);
  const groups = pages.flatMap((page) => page.AutoScalingGroups ?? []).map(toGroup);
  const names = clusterNames(autoscaler?.flags ?? [], groups, new Set(instances));
  const cluster = options.cluster ?? dump?.header?.cluster ?? (names.length === 1 ? names[0] : undefined);
  if (cluster === undefined) {
    const problem = names.length
      ? `The tags name several clusters: ${listOf(names)}`
      : 'No tag or flag names the cluster';
    throw new InputError(`${problem}. Pass --cluster NAME.`);
  }

  const sleep = importDownscaler(annotated);
  const draft = { ...draftConfig(parseValue(name, cluster, '--cluster'), groups, autoscaler), sleep };
  if (output === '-') return void process.stdout.write(renderDraft(draft, groups));
  saveFile(output, [renderDraft(draft, groups)]);
  print([
    `Wrote ${output} for ${cluster}, with ${plural(managedPools(draft).length, 'pool')}. It only observes.`,
    autoscaler ? "Imported Cluster Autoscaler's settings." : 'Found no Cluster Autoscaler to import from.',
    ...(sleep.schedules.length
      ? [
          `Made ${plural(sleep.schedules.length, 'schedule')} of kube-downscaler's annotations. They also stop StatefulSets and CronJobs.`,
        ]
      : []),
    ...[...draft.leftOut, ...sleep.leftOut].map(({ flag, why }) => `Not carried over: ${flag}: ${why}.`),
  ]);
}

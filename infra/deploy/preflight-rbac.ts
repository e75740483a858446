import { join, relative } from 'node:path';
import { partition, uniq } from 'es-toolkit';
import { messageOf } from '../../core/support/errors.ts';
import { sh } from '../../core/support/quoting.ts';
import { listOf } from '../../core/support/text.ts';
import {
  denied,
  type Permission,
  permission,
  permissionsFor,
  ruleOf,
  WATCHING,
} from '../adapters/doctor/kubernetes-access.ts';
import { hasStatus } from '../adapters/kubernetes/api.ts';
import type { Connection } from '../adapters/kubernetes/connection.ts';
import { Transport } from '../adapters/kubernetes/transport.ts';
import { groupsOf } from './access-entries.ts';
import { type Deployment, PACKAGE_ROOT } from './service.ts';

export interface Checked {
  readonly problems: string[];
  readonly notes: string[];
}

/** A private endpoint may never answer the machine that deploys. */
const PATIENCE = 15_000;

export const chartCommand = ({ file }: Deployment): string =>
  sh`helm upgrade --install lowtide ./${relative('.', join(PACKAGE_ROOT, 'chart'))} --namespace kube-system --values ${file}`;

async function review(deployment: Deployment, transport: Transport): Promise<Checked> {
  const { config, params } = deployment;
  // With a token, the connection is the functions' own.
  const groups = params.kubeconfigParameter ? undefined : groupsOf(config);
  const lacks = (wanted: Permission[]) => denied(transport, wanted, groups && { group: groups.reconcile });
  const [optional, required] = partition(permissionsFor(config), (it) => it.optional !== undefined);
  const missing = [
    ...(await lacks(required)),
    ...(params.forwarder === 'lambda' ? await denied(transport, WATCHING, groups && { group: groups.forwarder }) : []),
  ];
  const notes = (await lacks(optional)).map(
    (it) => `Lowtide may not ${ruleOf(it)} across the cluster, which it needs to ${it.needed}.`,
  );
  if (config.observeOnly && !(await lacks([permission('patch', 'Node', 'act')])).length) {
    notes.push(`This stack only observes, but its RBAC can write. To take that away:\n  ${chartCommand(deployment)}`);
  }
  const problem = `The cluster's RBAC does not let the functions ${listOf(uniq(missing.map(ruleOf)))}. Apply the plain manifests, or run:\n  ${chartCommand(deployment)}`;
  return { problems: missing.length ? [problem] : [], notes };
}

/** Asks the API server what the functions will be allowed. If it cannot be asked, that is only a note. */
export async function checkRbac(deployment: Deployment, connect: () => Promise<Connection>): Promise<Checked> {
  try {
    return await review(deployment, new Transport(await connect(), AbortSignal.timeout(PATIENCE)));
  } catch (error) {
    const parameter = deployment.params.kubeconfigParameter;
    if (parameter && hasStatus(error, 401)) {
      const problem = `The cluster refuses the token in the SSM parameter ${parameter}. Store the output of \`lowtide kubeconfig\` there.`;
      return { problems: [problem], notes: [] };
    }
    return { problems: [], notes: [`The cluster's RBAC was not checked: ${messageOf(error)}`] };
  }
}

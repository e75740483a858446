import { mapAsync } from 'es-toolkit';
import type { Config } from '../../../core/config/config.ts';
import { configMapOf } from '../../../core/pass/policy.ts';
import { messageOf } from '../../../core/support/errors.ts';
import { sh } from '../../../core/support/quoting.ts';
import type { Finding } from '../../../core/tools/doctor/finding.ts';
import { BATCH_KINDS, hasStatus, RESOURCES, SLEEP_KINDS } from '../kubernetes/api.ts';
import { AUTOSCALER_STATUS, DNS_AUTOSCALERS } from '../kubernetes/listers.ts';
import type { Kind } from '../kubernetes/schema/index.ts';
import type { Transport } from '../kubernetes/transport.ts';

export interface Permission {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
  /** What Lowtide cannot do without it. */
  readonly needed: string;
  /** The manifest of its role, if a pass does all else without it. A team may bind that in some namespaces only. */
  readonly optional?: string;
}

export function permission(verb: string, kind: Kind, needed: string, more: Partial<Permission> = {}): Permission {
  const [apiVersion, resource] = RESOURCES[kind];
  return { verb, group: apiVersion.replace(/\/?v\d\w*$/, ''), resource, needed, ...more };
}

const forSleep = (verb: string) => (kind: Kind) =>
  permission(verb, kind, 'put workloads to sleep', { optional: 'rbac-sleep.yaml' });

const ESSENTIAL: readonly Kind[] = ['Pod', 'Node', 'Namespace', 'DaemonSet'];
const NOT_ALWAYS_LISTED = /^(ConfigMap|CronJob|\w+WebhookConfiguration)$/;

/** What a pass asks of the API server under this config. */
export function permissionsFor(config: Config): Permission[] {
  const { allowEmptyCluster, relaxDnsAutoscaler, schedules, quotas } = config;
  const kinds = (Object.keys(RESOURCES) as Kind[]).filter((kind) => ![...SLEEP_KINDS, ...BATCH_KINDS].includes(kind));
  const listed = kinds.filter((it) => !NOT_ALWAYS_LISTED.test(it) || (allowEmptyCluster && it.includes('Webhook')));
  const configMap = (verb: string, needed: string) => (name: string) =>
    permission(verb, 'ConfigMap', needed, { namespace: 'kube-system', name });
  const when = (wanted: boolean, ...permissions: Permission[]) => (wanted ? permissions : []);
  const sleeps = schedules.some(({ sleep }) => sleep);
  const followed = configMapOf(config);
  const answering = (kind: Kind) =>
    permission('patch', kind, `answer a ${kind}`, { subresource: 'status', optional: 'rbac-batch.yaml' });
  const reads = [
    ...listed.map((kind) => permission('list', kind, ESSENTIAL.includes(kind) ? 'run a pass' : 'remove any node')),
    ...[AUTOSCALER_STATUS, ...DNS_AUTOSCALERS].map(configMap('get', 'remove any node')),
    ...when(sleeps, ...SLEEP_KINDS.map(forSleep('list'))),
    ...when(
      followed !== undefined,
      permission('get', 'ConfigMap', 'follow its ConfigMap', { ...followed, optional: 'rbac-config-map.yaml' }),
    ),
  ];
  if (config.observeOnly) return reads;
  return [
    ...reads,
    permission('get', 'Node', 'close or terminate a node'),
    permission('patch', 'Node', 'close or reopen a node'),
    permission('create', 'Pod', 'drain a node', { subresource: 'eviction' }),
    permission('create', 'Event', 'tell a pod why it stays pending'),
    ...when(allowEmptyCluster, permission('delete', 'Pod', 'empty the last node')),
    ...when(
      schedules.some(({ hpas }) => Object.keys(hpas).length),
      permission('patch', 'HorizontalPodAutoscaler', 'hold an HPA floor'),
    ),
    ...when(
      sleeps,
      ...(['Deployment', 'StatefulSet', 'Rollout', 'CronJob', 'ScaledObject'] as const).map(forSleep('patch')),
    ),
    ...when(
      [config, ...config.pools].some(({ startBeforeEvict }) => startBeforeEvict),
      permission('patch', 'Pod', 'use startBeforeEvict', { optional: 'rbac-start-before-evict.yaml' }),
      permission('delete', 'Pod', 'remove a handed-over pod whose Deployment is gone', {
        optional: 'rbac-start-before-evict.yaml',
      }),
    ),
    ...when(config.provisioningRequests === true, answering('ProvisioningRequest')),
    ...when(config.capacityBuffers === true, answering('CapacityBuffer')),
    ...when(quotas.length > 0, permission('patch', 'ResourceQuota', 'keep a quota in step with its pool')),
    ...when(relaxDnsAutoscaler, ...DNS_AUTOSCALERS.map(configMap('patch', 'relax the DNS autoscaler'))),
  ];
}

/** What the forwarder cannot do without. */
export const WATCHING = (['Pod', 'Node'] as const).flatMap((kind) =>
  ['list', 'watch'].map((verb) => permission(verb, kind, 'wake a pass')),
);

type Identity = { readonly user?: string; readonly group?: string };

/** Those that the identity lacks, or without one the caller. It changes nothing. */
export async function denied(transport: Transport, wanted: readonly Permission[], identity?: Identity) {
  const who = identity && { user: identity.user, groups: ['system:authenticated', identity.group ?? []].flat() };
  const kind = who ? 'SubjectAccessReview' : 'SelfSubjectAccessReview';
  const isAllowed = async ({ needed, optional, ...resourceAttributes }: Permission) => {
    const spec = { resourceAttributes, ...who };
    const { status } = await transport.json<{ status?: { allowed?: boolean } }>({
      method: 'POST',
      path: `/apis/authorization.k8s.io/v1/${kind.toLowerCase()}s`,
      body: { apiVersion: 'authorization.k8s.io/v1', kind, spec },
    });
    return status?.allowed === true;
  };
  const allowed = await mapAsync(wanted, isAllowed, { concurrency: 8 });
  return wanted.filter((_, i) => !allowed[i]);
}

const pathOf = ({ resource, subresource }: Permission) => (subresource ? `${resource}/${subresource}` : resource);

export const ruleOf = (it: Permission): string =>
  `${it.verb} ${pathOf(it)}${it.group && `.${it.group}`}${it.name ? ` ${it.namespace}/${it.name}` : ''}`;

function missing(wanted: Permission): Finding {
  const { verb, group, namespace, name, needed, optional } = wanted;
  const rule = { apiGroups: [group], resources: [pathOf(wanted)], resourceNames: name && [name], verbs: [verb] };
  const role = namespace ? sh`-n ${namespace} patch role` : 'patch clusterrole';
  const change = JSON.stringify([{ op: 'add', path: '/rules/-', value: rule }]);
  return {
    code: 'RbacMissing',
    object: `RBAC ${ruleOf(wanted)}`,
    consequence: `The kubeconfig's identity may not do this, and without it Lowtide cannot ${needed}.`,
    ...(optional
      ? {
          advice: 'If Lowtide runs as this identity, upgrade its chart or give it the optional roles',
          fix: `kubectl apply -f infra/deploy/${optional}`,
        }
      : {
          advice:
            'If Lowtide runs as this identity, upgrade its chart or apply infra/deploy/rbac.yaml again, or add the one rule',
          fix: `kubectl ${role} lowtide-${/^(get|list)$/.test(verb) ? 'reader' : 'writer'} --type json ${sh`-p ${change}`}`,
        }),
  };
}

/** Asks the API server about each permission, and changes nothing. */
export async function checkKubernetesAccess(transport: Transport, config: Config): Promise<Finding[]> {
  try {
    return (await denied(transport, permissionsFor(config))).map(missing);
  } catch (error) {
    const refused = hasStatus(error, 401, 403);
    return [
      {
        code: refused ? 'CredentialsRefused' : 'EndpointUnreachable',
        object: 'Kubernetes API server',
        consequence: `${messageOf(error)}. No pass can run.`,
        advice: refused
          ? "Renew the kubeconfig's credentials, until this answers"
          : 'Check the address, its certificate authority and the route to it (a private endpoint needs its VPC), until this answers',
        fix: 'kubectl auth whoami',
      },
    ];
  }
}

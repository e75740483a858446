import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../../../core/config/config.ts';
import { DAY } from '../../../../core/model/duration.ts';
import { FINDING_CODES } from '../../../../core/tools/doctor/finding.ts';
import { apiOf, readHandlers } from '../../../../infra/adapters/aws/recorded-api.ts';
import { examine } from '../../../../infra/adapters/doctor/examine.ts';
import { describeType } from '../../../../infra/simulator/world/instance-types.ts';
import { condition } from '../../../../infra/simulator/world/objects.ts';
import { configOf, NOW, replica, Scene } from '../../../support/builders.ts';

const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict';
const NODE_SELECTOR = 'scheduler.alpha.kubernetes.io/node-selector';
const ZONES = ['us-east-1a', 'us-east-1b'];

async function findingsOf(scene, config = {}) {
  const aws = apiOf(readHandlers(scene.aws));
  return (await examine(scene.kube, aws, scene.sources(), configOf(config))).findings;
}

/** One fixed node, and a pool of m5.xlarge from 0 to 10 that has one. */
const cluster = (pool = {}, system = {}) => new Scene().withSystemNode(system).pool('agents', { nodes: 1, ...pool });
const withPod = (options, pool = {}) => cluster(pool).running('web-1', 'agents-1', replica('web', options));
const inAgents = { nodeSelector: { pool: 'agents' } };
const container = (name, requests, more = {}) => ({ name, resources: { requests }, readinessProbe: {}, ...more });

function reserving(...differences) {
  const scene = cluster();
  const usual = {
    InstanceType: 'm5.2xlarge',
    InstanceCount: 3,
    State: 'active',
    Scope: 'Region',
    ProductDescription: 'Linux/UNIX',
  };
  scene.aws.ReservedInstances.push(...differences.map((it) => ({ ...usual, ...it })));
  return scene;
}

function withHpa({ containers = [container('app', { cpu: '500m' })], maxReplicas = 10, status, ...metric } = {}) {
  const source = { name: 'cpu', target: { type: 'Utilization', averageUtilization: 50 }, ...metric };
  const metrics = (it) => [
    metric.container ? { type: 'ContainerResource', containerResource: it } : { type: 'Resource', resource: it },
  ];
  return cluster()
    .deployment('web', { containers, ...inAgents })
    .add('HorizontalPodAutoscaler', {
      metadata: { name: 'web', namespace: 'default' },
      spec: { scaleTargetRef: { kind: 'Deployment', name: 'web' }, maxReplicas, metrics: metrics(source) },
      status: status && { currentMetrics: metrics({ name: 'cpu', current: status }) },
    });
}

const withRequest = (provisioningClassName) =>
  cluster().add('ProvisioningRequest', {
    metadata: { name: 'train', namespace: 'default' },
    spec: { provisioningClassName, podSets: [{ count: 1, podTemplateRef: { name: 'train' } }] },
  });

const bootingIn = (seconds, pool = {}) =>
  cluster(pool).patch('Node', 'agents-1', {
    status: { conditions: [condition('Ready', true, NOW - 3 * 3_600_000 + seconds * 1000)] },
  });

const oversized = () =>
  cluster({ type: 'm5.4xlarge' })
    .pool('small')
    .running('busy', 'system-1', replica('busy', { requests: { cpu: '3' } }))
    .running('web-1', 'agents-1', replica('web', { requests: { cpu: '2' } }));

function withTypes(...types) {
  const scene = cluster({ nodes: 0 });
  const group = scene.group('agents');
  const Overrides = types.map((InstanceType) => ({ InstanceType }));
  group.MixedInstancesPolicy = { LaunchTemplate: { LaunchTemplateSpecification: group.LaunchTemplate, Overrides } };
  group.LaunchTemplate = undefined;
  scene.aws.InstanceTypes.push(...types.map(describeType));
  return scene;
}

function withAws(change, scene = cluster()) {
  change(scene.aws, scene.group('agents'));
  return scene;
}

const cronJob = (name, schedule, command, spec = {}) => ({
  metadata: { name, namespace: 'default' },
  spec: { schedule, ...spec, jobTemplate: { spec: { template: { spec: { containers: [{ args: [command] }] } } } } },
});
const setMinimum = (count) => `kubectl -n shop patch hpa web --patch '{"spec":{"minReplicas":${count}}}'`;

const withAutoscaler = (flag) =>
  cluster().running('ca-1', 'system-1', {
    namespace: 'kube-system',
    owner: { kind: 'ReplicaSet', name: 'ca-7d9c5b6f4x' },
    labels: { 'pod-template-hash': '7d9c5b6f4x' },
    containers: [{ image: 'registry.k8s.io/autoscaling/cluster-autoscaler:v1.30.7', args: [flag] }],
  });
const withPolicy = (Enabled) =>
  withAws((aws) => aws.ScalingPolicies.push({ AutoScalingGroupName: 'agents', PolicyName: 'cpu 60', Enabled }));
const withDns = (setting, system = {}) =>
  cluster({}, system).add('ConfigMap', {
    metadata: { name: 'coredns-autoscaler', namespace: 'kube-system' },
    data: { linear: `{"nodesPerReplica":16,"preventSinglePointFailure":${setting}}` },
  });
const withSystemPod = (options) =>
  cluster({}, { taints: [{ key: 'CriticalAddonsOnly', effect: 'NoSchedule' }] }).running(
    'metrics-1',
    'agents-1',
    replica('metrics', { namespace: 'kube-system', ...options }),
  );
const withWebhook = (failurePolicy) =>
  cluster().add('ValidatingWebhookConfiguration', {
    metadata: { name: 'policy' },
    webhooks: [
      {
        name: 'pods.example.com',
        failurePolicy,
        clientConfig: { service: { name: 'policy' } },
        rules: [{ operations: ['CREATE'], apiGroups: [''], resources: ['pods'] }],
      },
    ],
  });
const withNamespace = (selector) =>
  cluster().add('Namespace', { metadata: { name: 'ci', annotations: { [NODE_SELECTOR]: selector } } });
const inCi = (kind, spec) =>
  withNamespace('pool=agents').add(kind, { metadata: { name: 'limits', namespace: 'ci' }, spec });
const withLimit = (memory) =>
  withPod({ containers: [{ name: 'app', resources: { requests: { memory: '1Gi' }, limits: { memory } } }] });
const withStatefulSet = (replicas, node = 'agents-1', annotations = {}) =>
  cluster()
    .deployment('jenkins', { kind: 'StatefulSet', replicas })
    .running('jenkins-0', node, {
      labels: { app: 'jenkins' },
      annotations,
      owner: { kind: 'StatefulSet', name: 'jenkins' },
    });
const tagged = (value) =>
  withAws((_, { Tags }) => Tags.push({ Key: 'k8s.io/cluster-autoscaler/node-template/resources/cpu', Value: value }));
const optedOut = (value) =>
  cluster().patch('Node', 'agents-1', {
    metadata: { annotations: { 'cluster-autoscaler.kubernetes.io/scale-down-disabled': value } },
  });

const nights = (namespaces) => ({ schedules: [{ name: 'nights', from: '20:00', to: '7:00', sleep: { namespaces } }] });
const downscaled = (replicas) =>
  cluster()
    .deployment('py-kube-downscaler', { namespace: 'tools', replicas })
    .deployment('web')
    .patch('Deployment', 'default/web', {
      metadata: { annotations: { 'downscaler/uptime': 'Mon-Fri 08:00-18:00 UTC' } },
    });

/** For each code: a cluster and config that raise it, what the finding must say, and near misses that raise nothing. */
const CASES = {
  Unreadable: { raises: [tagged('four')], says: ['resources/cpu'], misses: [[tagged('4')]] },
  NoPools: {
    raises: [cluster({ discovered: false })],
    says: ['k8s.io/cluster-autoscaler/demo'],
    misses: [[cluster({ discovered: false }), { pools: [{ name: 'agents' }] }]],
  },
  PoolNotFound: {
    raises: [cluster(), { pools: [{ name: 'agnets' }] }],
    says: ['agnets'],
    misses: [[cluster(), { pools: [{ name: 'system', manage: false }] }]],
  },
  UnknownShape: {
    raises: [withAws((aws) => aws.InstanceTypes.splice(0), cluster({ nodes: 0 }))],
    says: ['Pool agents', 'm5.xlarge'],
    misses: [[withAws((aws) => aws.InstanceTypes.splice(0))]],
  },
  FunctionTooSmall: {
    raises: [cluster({ nodes: 1001, max: 2000 })],
    says: ['640 MB', 'memorySize: 1769'],
    misses: [
      [cluster({ nodes: 1001, max: 2000 }), { maxNodes: 2000 }],
      [cluster({ nodes: 1001, max: 2000 }), { params: { memorySize: 2048 } }],
    ],
  },
  NodesDisagree: {
    raises: [cluster().patch('Node', 'agents-1', { metadata: { labels: { pool: 'other' } } })],
    says: ['Pool agents', 'pool=other', 'create-or-update-tags'],
    misses: [[cluster().patch('Node', 'agents-1', { metadata: { labels: { more: 'yes' } } })]],
  },
  OtherAutoscaler: {
    raises: [withAutoscaler('--nodes=0:10:agents')],
    says: ['kubectl -n kube-system scale deployment ca --replicas 0'],
    misses: [[withAutoscaler('--nodes=0:10:other')]],
  },
  ScalingPolicy: { raises: [withPolicy(true)], says: ["--policy-name 'cpu 60'"], misses: [[withPolicy(false)]] },
  KarpenterPresent: {
    raises: [
      cluster()
        .patch('Node', 'system-1', { metadata: { labels: { 'karpenter.sh/nodepool': 'default' } } })
        .running('api', 'system-1', replica('api')),
    ],
    says: ['default/api'],
    misses: [[cluster()]],
  },
  CapacityRebalancing: {
    raises: [cluster({ capacityRebalance: true })],
    says: ['jobs included'],
    misses: [[cluster({ spot: true })]],
  },
  SlowBoot: {
    raises: [bootingIn(200)],
    says: ['3m20s', 'put-warm-pool'],
    misses: [[bootingIn(45)], [bootingIn(200, { spot: true })], [bootingIn(200, { warmPool: { size: 1 } })]],
  },
  PrepaidUnstated: {
    raises: [reserving({}, { InstanceType: 'm5.large', InstanceCount: 1 }, { InstanceType: 'r5.large' })],
    says: ['prepaid:\n  - { types: ["m5.*"], cpus: 26 }'],
    misses: [
      [reserving({ State: 'retired' })],
      [reserving({ Scope: 'Availability Zone' })],
      [reserving({ ProductDescription: 'Windows' })],
      [reserving({}), { prepaid: [{ types: ['m5.*'], cpus: 8 }] }],
    ],
  },
  CheaperNodes: {
    raises: [
      oversized(),
      {
        pools: [
          { name: 'agents', price: 0.768 },
          { name: 'small', price: 0.192 },
        ],
      },
    ],
    says: ['$420 a month'],
    misses: [[oversized(), { replace: { cheaper: false } }]],
  },
  AzRebalance: {
    raises: [cluster({ zones: ZONES })],
    says: ['Lowtide suspends it', 'suspend-processes --auto-scaling-group-name agents'],
    misses: [
      [withAws((_, group) => group.SuspendedProcesses.push({ ProcessName: 'AZRebalance' }), cluster({ zones: ZONES }))],
    ],
  },
  UnequalSizes: {
    raises: [withTypes('m5.2xlarge', 'm5.xlarge', 'm6i.xlarge')],
    says: ['with m5.2xlarge', '"Overrides":[{"InstanceType":"m5.xlarge"},{"InstanceType":"m6i.xlarge"}]'],
    misses: [[withTypes('m5.xlarge', 'm6i.xlarge')]],
  },
  GroupMinimum: {
    raises: [cluster({ min: 1 }), { pools: [{ name: 'agents', min: 0 }] }],
    says: ['--min-size 0'],
    misses: [[cluster({ min: 1 })]],
  },
  NodeOptedOut: { raises: [optedOut('true')], says: ['annotate node agents-1'], misses: [[optedOut('false')]] },
  PodPinsNode: {
    raises: [withPod({ volumes: [{ name: 'cache', emptyDir: {} }] }).deployment('web')],
    says: ['Deployment default/web', 'safe-to-evict-local-volumes":"cache"'],
    misses: [
      [withPod({ volumes: [{ name: 'cache', emptyDir: { medium: 'Memory' } }] })],
      [withPod({ volumes: [{ name: 'cache', emptyDir: {} }] }), { evictLocalStorage: true }],
      [withPod({ annotations: { [SAFE_TO_EVICT]: 'false' } }, { min: 1, max: 1 })],
      [cluster().running('build', 'agents-1', { annotations: { [SAFE_TO_EVICT]: 'false' } })],
    ],
  },
  EndlessJob: {
    raises: [cluster().running('debug', 'agents-1', { createdAt: NOW - 3 * DAY })],
    says: ['3 days', 'delete pod debug'],
    misses: [
      [cluster().running('debug', 'agents-1', { createdAt: NOW - DAY / 2 })],
      [withPod({ createdAt: NOW - 3 * DAY })],
    ],
  },
  BudgetNeverAllows: {
    raises: [withPod().budget('web', 'web', { allowed: 1, minAvailable: '51%' })],
    says: ['minAvailable: 51% of 2', 'patch poddisruptionbudget web'],
    misses: [
      [withPod().budget('web', 'web', { allowed: 1, minAvailable: '50%' })],
      [withPod().budget('web', 'web', { allowed: 0, maxUnavailable: 1 })],
      [withPod({}, { min: 1, max: 1 }).budget('web', 'web', { maxUnavailable: 0 })],
    ],
  },
  TwoBudgets: {
    raises: [withPod().budget('one', 'web').budget('two', 'web')],
    says: ['one and two'],
    misses: [[withPod().budget('one', 'web').budget('two', 'api')]],
  },
  DnsAutoscaler: {
    raises: [withDns(true)],
    says: ['patch configmap coredns-autoscaler', 'preventSinglePointFailure\\":false'],
    misses: [[withDns(false)], [withDns(true), { relaxDnsAutoscaler: true }], [withDns(true, { nodes: 2 })]],
  },
  SystemPodStranded: {
    raises: [withSystemPod()],
    says: ['kube-system/metrics', '"key":"CriticalAddonsOnly"'],
    misses: [[withSystemPod({ tolerations: [{ operator: 'Exists' }] })], [withSystemPod({ namespace: 'shop' })]],
  },
  LastNode: {
    raises: [new Scene().pool('agents', { nodes: 1 })],
    says: ['allowEmptyCluster: true'],
    misses: [
      [new Scene().pool('agents', { nodes: 1 }), { allowEmptyCluster: true }],
      [new Scene().pool('agents', { nodes: 1 }).running('web-1', 'agents-1', replica('web'))],
    ],
  },
  WebhookBlocksWakeUp: {
    raises: [withWebhook('Fail'), { allowEmptyCluster: true }],
    says: ['policy/pods.example.com'],
    misses: [[withWebhook('Ignore'), { allowEmptyCluster: true }], [withWebhook('Fail')]],
  },
  PodTooLarge: {
    raises: [cluster().deployment('big', { requests: { cpu: 4 }, ...inAgents })],
    says: ['asks for 4 cpu', 'set resources deployment big --requests cpu=3795m'],
    misses: [
      [cluster().deployment('big', { requests: { cpu: '3795m' }, ...inAgents })],
      [
        cluster()
          .pool('large', { type: 'm5.2xlarge' })
          .pending('big', { requests: { cpu: 4 } }),
      ],
    ],
  },
  PodFitsNoPool: {
    raises: [cluster().pending('odd', { nodeSelector: { pool: 'agnets' } })],
    says: ['pool=agnets', 'edit pod odd'],
    misses: [[cluster().pending('odd', inAgents)]],
  },
  RequestUnanswered: {
    raises: [withRequest('queued-provisioning.gke.io')],
    says: ['ProvisioningRequest default/train', 'queued-provisioning.gke.io'],
    misses: [[withRequest('check-capacity.autoscaling.x-k8s.io')]],
  },
  LimitRangeTooLarge: {
    raises: [inCi('LimitRange', { limits: [{ type: 'Container', max: { memory: '16Gi' } }] })],
    says: ['LimitRange ci/limits', '16Gi memory'],
    misses: [[inCi('LimitRange', { limits: [{ type: 'Container', max: { memory: '12Gi' } }] })]],
  },
  QuotaBelowCeiling: {
    raises: [inCi('ResourceQuota', { hard: { 'requests.cpu': '20' } })],
    says: ['holds 37950m', 'name: ci/limits'],
    misses: [
      [inCi('ResourceQuota', { hard: { 'requests.cpu': '37' } })],
      [inCi('ResourceQuota', { hard: { 'requests.cpu': '20' } }), { quotas: [{ name: 'ci/limits', pool: 'agents' }] }],
    ],
  },
  SelectorMatchesNoPool: {
    raises: [withNamespace('pool=agent')],
    says: ['Namespace ci', 'pool=agent,'],
    misses: [[withNamespace('pool=agents')], [withNamespace('pool=system')]],
  },
  HpaMissingRequest: {
    raises: [withHpa({ containers: [container('app', { cpu: 1 }), container('proxy', {})] })],
    says: ['proxy in web'],
    misses: [
      [withHpa({ containers: [container('app', { cpu: 1 }), container('proxy', {})], container: 'app' })],
      [withHpa({ containers: [container('app', {}, { resources: { limits: { cpu: 1 } } })] })],
    ],
  },
  HpaRequestTooSmall: {
    raises: [withHpa({ containers: [container('app', { cpu: '50m' })], status: { averageValue: '30m' } })],
    says: ['about 30m', '--requests cpu=200m'],
    misses: [
      [withHpa({ containers: [container('app', { cpu: '50m' })], status: { averageValue: '20m' } })],
      [withHpa({ status: { averageValue: '400m' } })],
    ],
  },
  HpaMaxUnreachable: {
    raises: [withHpa({ maxReplicas: 71 })],
    says: ['room for 70'],
    misses: [
      [withHpa({ maxReplicas: 70 })],
      [
        withHpa({ maxReplicas: 70 }),
        {
          pools: [{ name: 'agents', max: 2 }],
          schedules: [{ name: 'sale', days: 'sun', pools: { agents: { max: 10 } } }],
        },
      ],
    ],
  },
  HpaWithoutProbe: {
    raises: [withHpa({ containers: [container('app', { cpu: 1 }, { readinessProbe: undefined })] })],
    says: ['readinessProbe'],
    misses: [
      [withHpa({ containers: [container('app', { cpu: 1 }, { readinessProbe: undefined, startupProbe: {} })] })],
      [withHpa({ containers: [container('app', { memory: '1Gi' }, { readinessProbe: undefined })], name: 'memory' })],
    ],
  },
  CronJobPatchesHpa: {
    raises: [cluster().add('CronJob', cronJob('up', '0 8 * * 1-5', setMinimum(8)))],
    says: ['start: "0 8 * * 1-5"', 'shop/web: { minReplicas: 8 }'],
    misses: [
      [cluster().add('CronJob', cronJob('up', '0 8 * * 1-5', 'kubectl get hpa web'))],
      [cluster().add('CronJob', cronJob('up', '0 8 * * 1-5', setMinimum(8), { suspend: true }))],
    ],
  },
  DownscalerRunning: {
    raises: [downscaled(1), nights('default')],
    says: ['default/web', 'kubectl -n tools scale deployment py-kube-downscaler --replicas 0'],
    misses: [
      [downscaled(0), nights('default')],
      [downscaled(1), nights('staging')],
      [downscaled(1), { ...nights('*'), systemNamespaces: ['default'] }],
    ],
  },
  MemoryOvercommit: {
    raises: [withLimit('30Gi')],
    says: ['Pool agents', 'default/web-1'],
    misses: [[withLimit('20Gi')]],
  },
  SingletonOnShrinkingPool: {
    raises: [withStatefulSet(1)],
    says: ['StatefulSet default/jenkins', '"nodeSelector":{"pool":"system"}'],
    misses: [
      [withStatefulSet(2)],
      [withStatefulSet(1, 'system-1')],
      [withStatefulSet(1, 'agents-1', { [SAFE_TO_EVICT]: 'true' })],
    ],
  },
};

describe.each(Object.entries(CASES))('%s', (code, { raises, says, misses }) => {
  it('is raised, alone', async () => {
    const findings = await findingsOf(...raises);
    expect(findings.map((finding) => finding.code)).toEqual([code]);
    for (const words of says) expect(Object.values(findings[0]).join('\n')).toContain(words);
  });

  it.each(misses.map((miss, i) => [i + 1, miss]))('is not raised by near miss %i', async (_, miss) => {
    expect(await findingsOf(...miss)).toEqual([]);
  });
});

it('has a case here for every code but those of access, and documents each', () => {
  const access = ['EndpointUnreachable', 'CredentialsRefused', 'RbacMissing', 'AwsReadDenied'];
  expect([...access, ...Object.keys(CASES)]).toEqual(FINDING_CODES);
  const documented = [...readFileSync('docs/doctor.md', 'utf8').matchAll(/^\| `([A-Z]\w+)` /gm)].map(([, it]) => it);
  expect(documented).toEqual(FINDING_CODES);
});

it('finds nothing in a healthy cluster', async () => {
  const scene = withHpa()
    .running('web', 'agents-1', replica('web', { count: 3, requests: { cpu: '500m' } }))
    .running('coredns', 'system-1', replica('coredns', { count: 2, namespace: 'kube-system' }))
    .running('build', 'agents-1')
    .pending('queued', { requests: { cpu: 3 } })
    .budget('web', 'web', { maxUnavailable: 1 });
  expect(await findingsOf(scene)).toEqual([]);
});

it('reports the replicas of one workload once', async () => {
  const scene = withPod({ count: 3, annotations: { [SAFE_TO_EVICT]: 'false' } }).deployment('web');
  expect((await findingsOf(scene)).map(({ fix }) => fix)).toEqual([
    `kubectl -n default patch deployment web --type merge -p '{"spec":{"template":{"metadata":{"annotations":{"${SAFE_TO_EVICT}":null}}}}}'`,
  ]);
});

it.each(['observeOnly', 'keepAzRebalance'])('says that %s leaves AZRebalance on', async (key) => {
  const [finding] = await findingsOf(cluster({ zones: ZONES }), { [key]: true });
  expect(finding.consequence).toContain(`leaves it on while ${key} is set`);
});

it('turns a pair of CronJobs into a schedule that parses', async () => {
  const scene = cluster()
    .add('CronJob', cronJob('down', '30 20 * * 1-6', setMinimum(2)))
    .add('CronJob', cronJob('up', '56 11 * * 1-6', setMinimum(8), { timeZone: 'Europe/Prague' }));
  const [{ fix }, ...others] = await findingsOf(scene);
  const [schedule] = parseConfig(`cluster: demo\n${fix}`, 'pasted').schedules;
  expect(others).toEqual([]);
  expect(schedule).toMatchObject({ timeZone: 'Europe/Prague', hpas: { 'shop/web': { minReplicas: 8 } } });
  expect([schedule.start, schedule.end]).toEqual(['56 11 * * 1-6', '30 20 * * 1-6']);
});

it("quotes a group's name so that a shell reads it as one word", async () => {
  const name = `Bob's "big" $HOME; pool`;
  const [{ fix }] = await findingsOf(new Scene().withSystemNode().pool(name, { zones: ZONES }));
  const words = execFileSync('sh', ['-c', `printf '%s\\n' ${fix}`], { encoding: 'utf8' }).split('\n');
  expect(words[4]).toBe(name);
});

it('does not blame a Deployment for the pod of a Job that shares its labels and the start of its name', async () => {
  const job = { owner: { kind: 'Job', name: 'shop-migrate' }, labels: { app: 'shop' }, requests: { cpu: 8 } };
  const scene = cluster()
    .deployment('shop', { requests: { cpu: '100m' } })
    .pending('shop-migrate-1', job);
  const tooLarge = (await findingsOf(scene)).filter(({ code }) => code === 'PodTooLarge');
  expect(tooLarge.map(({ object }) => object)).toEqual(['Job default/shop-migrate']);
});

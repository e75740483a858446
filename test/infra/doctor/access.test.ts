import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { AwsError } from '../../../infra/adapters/aws/api.ts';
import { sdkApi } from '../../../infra/adapters/aws/sdk-api.ts';
import { checkAwsAccess } from '../../../infra/adapters/doctor/aws-access.ts';
import { readReservedInstances } from '../../../infra/adapters/doctor/extras.ts';
import { checkKubernetesAccess } from '../../../infra/adapters/doctor/kubernetes-access.ts';
import { KubeError } from '../../../infra/adapters/kubernetes/api.ts';
import { addGroup } from '../../../infra/simulator/world/groups.ts';
import { startAws } from '../../support/aws-server.ts';
import { configOf } from '../../support/builders.ts';
import { listen } from '../../support/wait.ts';

const named = (findings) => findings.map(({ code, object }) => `${code}: ${object}`);

describe('Kubernetes', () => {
  const shipped = ['rbac', 'rbac-sleep', 'rbac-start-before-evict']
    .flatMap((name) => parseAllDocuments(readFileSync(`infra/deploy/${name}.yaml`, 'utf8')))
    .map((it) => it.toJS());
  const everything = configOf({
    allowEmptyCluster: true,
    relaxDnsAutoscaler: true,
    quotas: [{ name: 'ci/cpu', pool: 'agents' }],
    schedules: [{ name: 'day', days: 'mon', hpas: { 'shop/web': { minReplicas: 2 } } }],
  });

  /** Answers access reviews by the shipped roles of these names. */
  const holding = (...roles) => ({
    async json({ body }) {
      const { verb, group, resource, subresource, name } = body.spec.resourceAttributes;
      const rules = shipped.filter(({ metadata }) => roles.includes(metadata.name)).flatMap(({ rules = [] }) => rules);
      const allowed = rules.some(
        (rule) =>
          rule.verbs.includes(verb) &&
          rule.apiGroups.includes(group) &&
          rule.resources.includes(subresource ? `${resource}/${subresource}` : resource) &&
          (rule.resourceNames?.includes(name) ?? true),
      );
      return { status: { allowed } };
    },
  });

  it('finds nothing missing from the shipped roles', async () => {
    expect(await checkKubernetesAccess(holding('lowtide-reader', 'lowtide-writer'), everything)).toEqual([]);
  });

  it('asks for no write on behalf of an observer', async () => {
    expect(await checkKubernetesAccess(holding('lowtide-reader'), { ...everything, observeOnly: true })).toEqual([]);
  });

  it('names each missing verb, and only those that the config needs', async () => {
    const always = ['patch nodes', 'create pods/eviction', 'create events'].map((it) => `RbacMissing: RBAC ${it}`);
    expect(named(await checkKubernetesAccess(holding('lowtide-reader'), configOf()))).toEqual(always);
    expect(named(await checkKubernetesAccess(holding('lowtide-reader'), everything))).toEqual(
      expect.arrayContaining([
        'RbacMissing: RBAC delete pods',
        'RbacMissing: RBAC patch horizontalpodautoscalers.autoscaling',
        'RbacMissing: RBAC patch resourcequotas',
        'RbacMissing: RBAC patch configmaps kube-system/coredns-autoscaler',
      ]),
    );
  });

  it.each([
    [{ startBeforeEvict: true }, 'start-before-evict', 'patch pods'],
    [{ pools: [{ name: 'web', startBeforeEvict: true }] }, 'start-before-evict', 'patch pods'],
    [{ schedules: [{ name: 'night', days: 'sun', sleep: { namespaces: ['staging'] } }] }, 'sleep', 'list services'],
  ])('names the optional role that %j needs', async (settings, role, rule) => {
    const check = (...more) =>
      checkKubernetesAccess(holding('lowtide-reader', 'lowtide-writer', ...more), configOf(settings));
    expect((await check())[0]).toMatchObject({
      object: `RBAC ${rule}`,
      fix: `kubectl apply -f infra/deploy/rbac-${role}.yaml`,
    });
    expect(await check(`lowtide-${role}`, `lowtide-${role}-reader`)).toEqual([]);
  });

  it.each([
    ['CredentialsRefused', new KubeError(401, 'Unauthorized')],
    ['EndpointUnreachable', new Error('timed out')],
  ])('reports %s once', async (code, error) => {
    const failing = { json: () => Promise.reject(error) };
    expect(named(await checkKubernetesAccess(failing, configOf()))).toEqual([`${code}: Kubernetes API server`]);
  });
});

describe('AWS, through the real SDK', () => {
  let aws;
  const hangingUp = createServer().on('connection', (socket) => socket.destroy());
  beforeAll(async () => {
    aws = await startAws();
    addGroup(aws.account.records, 'demo', { name: 'agents' }).Tags.push({ Key: 'eks:nodegroup-name', Value: 'agents' });
    process.env.AWS_ENDPOINT_URL = aws.url;
    // A client reads its address once, so EKS hangs up throughout this file.
    process.env.AWS_ENDPOINT_URL_EKS = `http://127.0.0.1:${await listen(hangingUp)}`;
  });
  afterAll(() => {
    aws.stop();
    hangingUp.close();
  });

  /** Refuses these operations with these codes. Without discovery no node group is seen, so EKS is not called. */
  async function check(refusals, config = { discovery: false }) {
    aws.intercept = ({ operation }) => {
      const code = refusals[operation] ?? refusals.all;
      if (code) throw new AwsError(operation, code, 'No.');
    };
    return checkAwsAccess(sdkApi(), configOf(config));
  }

  it('finds nothing when every read is allowed, and makes only reads', async () => {
    expect(await check({})).toEqual([]);
    expect(new Set(aws.calls.map(({ operation }) => operation.slice(0, 8)))).toEqual(new Set(['Describe']));
  });

  it('names each denied read', async () => {
    const findings = await check({ DescribeInstanceTypes: 'UnauthorizedOperation', DescribePolicies: 'AccessDenied' });
    expect(named(findings)).toEqual([
      'AwsReadDenied: IAM autoscaling:DescribePolicies',
      'AwsReadDenied: IAM ec2:DescribeInstanceTypes',
    ]);
    expect(findings[1].fix).toContain('"Action":"ec2:DescribeInstanceTypes"');
  });

  it('takes a complaint about the input for permission', async () => {
    expect(await check({ DescribeScalingActivities: 'ValidationError' })).toEqual([]);
  });

  it('reports expired credentials once', async () => {
    expect(named(await check({ all: 'ExpiredToken' }))).toEqual(['CredentialsRefused: AWS credentials']);
  });

  it('reads the Reserved Instances that are active', async () => {
    aws.intercept = () => {};
    const usual = { InstanceType: 'm5.large', InstanceCount: 3, Scope: 'Region', ProductDescription: 'Linux/UNIX' };
    aws.account.records.ReservedInstances.push({ ...usual, State: 'active' }, { ...usual, State: 'retired' });
    expect(await readReservedInstances(sdkApi())).toEqual([{ type: 'm5.large', count: 3, anySize: true }]);
  });

  it('names the service that does not answer', async () => {
    expect(named(await check({}, {}))).toEqual(['EndpointUnreachable: AWS eks endpoint']);
  });
});

import { spawn } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { execute, scratch } from '../../support/cli.ts';
import { verifyEksToken } from '../../support/eks-authenticator.ts';
import { listen, until } from '../../support/wait.ts';
import { KubeClient } from './kube-client.ts';
import { tool } from './tools.ts';

/** Each function has an access key of its own name, and the Kubernetes group that its access entry gives it. */
export const GROUPS = { reconcile: 'lowtide', console: 'lowtide-readers', forwarder: 'lowtide-watchers' };

const CONTROLLERS =
  'deployment,replicaset,statefulset,daemonset,job,disruption,resourcequota,serviceaccount-token,resourceclaim-controller';

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer());
  const ports = await Promise.all(servers.map(listen));
  await Promise.all(servers.map((server) => new Promise((resolve) => server.close(resolve))));
  return ports;
}

/** Stands in for EKS's authenticator, so that the functions' presigned tokens really are what lets them in. */
const authenticator = (groups) =>
  createServer(async (request, response) => {
    const review = await json(request);
    let status = { authenticated: false };
    try {
      const username = verifyEksToken(review.spec.token, 'demo', process.env.AWS_SECRET_ACCESS_KEY);
      status = { authenticated: true, user: { username, groups: [groups[username]] } };
    } catch {
      // Not one of ours.
    }
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ ...review, status }));
  });

function writeKubeconfig(file, cluster, user) {
  const context = { cluster: 'test', user: 'test' };
  const named = (key, value) => [{ name: 'test', [key]: value }];
  const config = {
    clusters: named('cluster', cluster),
    users: named('user', user),
    contexts: named('context', context),
  };
  writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'Config', 'current-context': 'test', ...config }));
  return file;
}

/** etcd, kube-apiserver, kube-scheduler and kube-controller-manager on loopback, with Lowtide's RBAC applied. */
export async function startControlPlane({
  controllers = true,
  scheduler = true,
  collectsGarbage = false,
  rbac = 'rbac.yaml',
} = {}) {
  const folder = scratch();
  const path = (name) => join(folder, name);
  const children = [];
  const start = (name, flags) => {
    const log = openSync(path(`${name}.log`), 'a');
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    children.push(spawn(tool(name), args, { stdio: ['ignore', log, log] }));
  };
  const kill = () => {
    for (const child of children) child.kill('SIGKILL');
  };
  process.once('exit', kill);

  const eksGroups = { ...GROUPS };
  const webhook = authenticator(eksGroups);
  const webhookUrl = `http://127.0.0.1:${await listen(webhook)}`;
  const [client, peer, secure] = (await freePorts(3)).map((port) => `127.0.0.1:${port}`);
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  writeFileSync(path('sa.key'), privateKey.export({ type: 'pkcs1', format: 'pem' }));
  const users = Object.entries({ admin: 'system:masters', ...GROUPS });
  writeFileSync(path('tokens.csv'), users.map(([name, group]) => `${name}-token,${name},${name},${group}\n`).join(''));

  start('etcd', {
    'data-dir': path('etcd'),
    'listen-client-urls': `http://${client}`,
    'advertise-client-urls': `http://${client}`,
    'listen-peer-urls': `http://${peer}`,
    'unsafe-no-fsync': true,
  });
  start('kube-apiserver', {
    'etcd-servers': `http://${client}`,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'secure-port': secure.split(':')[1],
    'cert-dir': folder,
    'endpoint-reconciler-type': 'none',
    'service-cluster-ip-range': '10.96.0.0/24',
    'token-auth-file': path('tokens.csv'),
    'authentication-token-webhook-config-file': writeKubeconfig(path('webhook'), { server: webhookUrl }, {}),
    'authorization-mode': 'RBAC',
    'service-account-issuer': 'lowtide-test',
    'service-account-key-file': path('sa.key'),
    'service-account-signing-key-file': path('sa.key'),
    'disable-admission-plugins': 'ServiceAccount,TaintNodesByCondition',
  });

  const server = `https://${secure}`;
  const ca = await until(
    'the API server has a certificate',
    () => /(-----END[\s\S]+){2}/.test(readFileSync(path('apiserver.crt'))) && readFileSync(path('apiserver.crt')),
  );
  const connectionOf = (user) => ({ server, credentials: async () => ({ ca, authorization: `Bearer ${user}-token` }) });
  const kubeconfigOf = (user) =>
    writeKubeconfig(
      path(`${user}.kubeconfig`),
      { server, 'certificate-authority-data': ca.toString('base64') },
      { token: `${user}-token` },
    );
  const kube = new KubeClient(connectionOf('admin'));
  await until(
    'the API server is ready',
    async () => (await kube.get('Namespace', 'default')) && kube.get('Namespace', 'kube-system'),
  );

  const common = {
    kubeconfig: kubeconfigOf('admin'),
    'leader-elect': false,
    'secure-port': 0,
    'kube-api-qps': 500,
    'kube-api-burst': 1000,
  };
  if (scheduler) start('kube-scheduler', common);
  if (controllers)
    start('kube-controller-manager', {
      ...common,
      controllers: collectsGarbage ? `${CONTROLLERS},garbagecollector` : CONTROLLERS,
      'service-account-private-key-file': path('sa.key'),
    });

  async function kubectl(args, input = '') {
    const { stdout, stderr, status } = await execute(
      tool('kubectl'),
      ['--kubeconfig', common.kubeconfig, '--cache-dir', path('cache'), ...args],
      { input },
    );
    if (status !== 0) throw new Error(`kubectl ${args.join(' ')}: ${stderr}`);
    return stdout;
  }
  // The namespaces come before the built-in roles, without which no user but the admin may ask anything.
  await until('the API server has its roles', () => kubectl(['get', '--raw', '/readyz']));
  if (rbac) await kubectl(['apply', '--validate=false', '-f', `infra/deploy/${rbac}`]);

  async function stop() {
    kill();
    process.off('exit', kill);
    webhook.close();
    await Promise.all(
      children.map((child) => child.exitCode ?? child.signalCode ?? new Promise((done) => child.once('exit', done))),
    );
    rmSync(folder, { recursive: true, force: true });
  }
  return { server, ca, kube, kubectl, connectionOf, kubeconfigOf, eksGroups, stop };
}

import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';

/** Writes the plain manifests from the chart, with the `helm` on PATH. With --check it only compares. */

const EVERY_FEATURE = {
  cluster: 'demo',
  allowEmptyCluster: true,
  relaxDnsAutoscaler: true,
  startBeforeEvict: true,
  provisioningRequests: true,
  capacityBuffers: true,
  quotas: [{ name: 'any' }],
  schedules: [{ hpas: { any: {} }, sleep: { namespaces: ['any'] } }],
  params: { region: 'us-east-1', forwarder: 'pod', kubeconfigParameter: 'any' },
  forwarder: { image: 'registry.example.com/lowtide:0.1.0' },
};

const MANIFESTS = {
  'rbac.yaml': {
    about: 'What the functions may do in the cluster. On EKS, access entries put their roles in the groups below.',
    templates: ['reader', 'writer', 'watcher'],
  },
  'rbac-observe.yaml': {
    about: 'All that a stack with `observeOnly` needs, in place of rbac.yaml. Nothing here can write.',
    templates: ['reader', 'watcher'],
  },
  'rbac-start-before-evict.yaml': { about: 'Apply rbac.yaml too.', templates: ['start-before-evict'] },
  'rbac-config-map.yaml': {
    about: 'Apply rbac.yaml too, and keep the ConfigMap kube-system/lowtide yourself.',
    templates: ['config-map-rbac'],
  },
  'rbac-batch.yaml': { about: 'Apply rbac.yaml too.', templates: ['batch'] },
  'rbac-sleep.yaml': { about: 'Apply rbac.yaml too.', templates: ['sleep'] },
  'service-account.yaml': {
    about: 'For clusters without access entries. It holds whichever roles rbac.yaml or rbac-observe.yaml has made.',
    templates: ['service-account'],
  },
  'forwarder.yaml': {
    about: 'For `forwarder: pod`. Apply the RBAC too, and set the image, the cluster and the region in a copy.',
    templates: ['forwarder'],
  },
};

function render(templates: readonly string[]): string {
  const only = templates.flatMap((name) => ['--show-only', `templates/${name}.yaml`]);
  const input = JSON.stringify({
    ...EVERY_FEATURE,
    ...(templates.includes('config-map-rbac') && { configMap: 'kube-system/lowtide' }),
  });
  return execFileSync('helm', ['template', 'chart', '--values', '-', ...only], { input, encoding: 'utf8' })
    .replace(/^(# Source: .*)?\n/gm, '')
    .replace(/^---\n/, '');
}

for (const [name, { about, templates }] of Object.entries(MANIFESTS)) {
  const file = `infra/deploy/${name}`;
  const text = `# ${about}\n# Made from chart/ by \`npm run manifests\`.\n\n${render(templates)}`;
  if (!process.argv.includes('--check')) writeFileSync(file, text);
  else if (readFileSync(file, 'utf8') !== text) {
    console.error(`${file} is out of date. Change chart/, and run npm run manifests.`);
    process.exitCode = 1;
  }
}

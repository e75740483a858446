import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { scratch } from '../support/cli.ts';
import { sleep } from '../support/wait.ts';
import { memoryOf } from './results.ts';

/** A Cluster Autoscaler binary with its AWS provider, on its defaults but for the expanders and balancing. */
export const autoscalerDriver =
  (binary) =>
  async (stack, { cold = false, preferred = '' } = {}) => {
    // Releases on version 1 of the Go SDK take their endpoints from this file, and later ones from AWS_ENDPOINT_URL.
    const override = (service, i) =>
      `[ServiceOverride "${i}"]\nService=${service}\nRegion=us-east-1\nURL=${stack.aws.url}\nSigningRegion=us-east-1\n`;
    const cloudConfig = join(
      scratch({ 'cloud.conf': ['autoscaling', 'ec2', 'eks'].map(override).join('') }),
      'cloud.conf',
    );
    const priorities = `1:\n  - .*\n${preferred && `10:\n  - ${preferred}\n`}`;
    await stack.kube.create('ConfigMap', {
      metadata: { name: 'cluster-autoscaler-priority-expander', namespace: 'kube-system' },
      data: { priorities },
    });
    const flags = {
      'cloud-provider': 'aws',
      'cloud-config': cloudConfig,
      kubeconfig: stack.plane.kubeconfigOf('admin'),
      address: '127.0.0.1:0',
      'leader-elect': false,
      'aws-use-static-instance-list': true,
      'node-group-auto-discovery': 'asg:tag=k8s.io/cluster-autoscaler/enabled',
      expander: 'priority,least-waste',
      'balance-similar-node-groups': true,
    };
    const child = spawn(
      binary,
      Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`),
      { stdio: 'ignore' },
    );
    await sleep(cold ? 0 : 15_000);
    if (child.exitCode !== null) throw new Error(`${binary} ended with status ${child.exitCode}`);
    return { stop: () => child.kill('SIGKILL'), peakMiB: () => memoryOf(child) };
  };

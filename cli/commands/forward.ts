import { forward } from '../../events/forwarder/forwarder.ts';
import { publishWake } from '../../events/publisher.ts';
import { localConnection } from '../../infra/adapters/kubernetes/local-kubeconfig.ts';
import { print, warn } from '../output.ts';
import { stopSignal } from '../signals.ts';

export async function forwardCommand({ cluster, kubeconfig }: { cluster: string; kubeconfig?: string }): Promise<void> {
  await forward({
    connection: await localConnection(kubeconfig),
    signal: stopSignal(),
    send: (causes) => publishWake(cluster, causes),
    onError: warn,
    configMap: process.env.LOWTIDE_CONFIG_MAP,
    onReady: () => print([`Watching ${cluster}.`]),
  });
}

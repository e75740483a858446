import { onTestFinished } from 'vitest';
import { HttpApi } from '../../../infra/adapters/kubernetes/http-api.ts';
import { Transport } from '../../../infra/adapters/kubernetes/transport.ts';
import { isHealthy } from '../../../infra/simulator/world/budgets.ts';

/** Follows every change of an app's pods. Returns a way to ask for the fewest that were ready at any moment. */
export async function watchReady({ kube }, app, onChange = (_pod) => undefined) {
  const stopper = new AbortController();
  onTestFinished(() => stopper.abort());
  const api = new HttpApi(new Transport(kube.connection, stopper.signal));
  const options = { selector: [{ key: 'app', operator: 'In', values: [app] }] };
  const ready = new Set();
  const note = (pod, gone = false) =>
    isHealthy(pod) && !gone ? ready.add(pod.metadata.uid) : ready.delete(pod.metadata.uid);
  const version = await api.list('Pod', options, (pods) => pods.map((pod) => note(pod)));
  let fewest = ready.size;
  let failure;
  const follow = async () => {
    for await (const { type, object } of api.watch('Pod', options, version)) {
      if (type === 'BOOKMARK') continue;
      note(object, type === 'DELETED');
      onChange(object);
      fewest = Math.min(fewest, ready.size);
    }
    throw new Error('The watch ended early');
  };
  follow().catch((error) => {
    failure = error;
  });
  return () => failure ?? fewest;
}

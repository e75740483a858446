import { once } from 'node:events';
import { openStore } from '../inputs.ts';
import { metricsOf } from '../metrics.ts';
import { serveMetrics } from '../metrics-server.ts';
import { print } from '../output.ts';
import { stopSignal } from '../signals.ts';
import { allTables } from '../stacks.ts';

export async function metricsCommand(options: { table?: string; all?: boolean; listen?: string }): Promise<void> {
  const tables = options.all ? await allTables() : (options.table ?? '').split(',');
  const stores = await Promise.all(tables.map(openStore));
  const readStates = () => Promise.all(stores.map((store) => store.readState()));
  const text = await metricsOf(await readStates(), Date.now());
  if (options.listen === undefined) return void process.stdout.write(text);
  const server = await serveMetrics(options.listen, readStates);
  print([`Serving metrics on ${options.listen}.`]);
  await once(stopSignal(), 'abort');
  server.close();
}

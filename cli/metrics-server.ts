import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { prometheusContentType } from 'prom-client';
import type { State } from '../core/stored/state.ts';
import { InputError, messageOf } from '../core/support/errors.ts';
import { metricsOf } from './metrics.ts';
import { warn } from './output.ts';

/** Answers any path with the metrics, read afresh. */
export async function serveMetrics(listen: string, readStates: () => Promise<State[]>): Promise<Server> {
  const [, host, port] = /^\[?(.*?)\]?:(\d{1,5})$/.exec(listen) ?? [];
  if (!port || Number(port) > 65_535)
    throw new InputError(`--listen: "${listen}" is not an address; write it like 127.0.0.1:9464`);
  const server = createServer(async (_, response) => {
    try {
      const text = await metricsOf(await readStates(), Date.now());
      response.writeHead(200, { 'content-type': prometheusContentType, connection: 'close' }).end(text);
    } catch (error) {
      warn(error);
      response.writeHead(503).end("The table could not be read. The command's output says why.\n");
    }
  });
  await once(server.listen(Number(port), host || undefined), 'listening').catch((error) => {
    throw new InputError(`--listen: ${messageOf(error)}`);
  });
  return server;
}

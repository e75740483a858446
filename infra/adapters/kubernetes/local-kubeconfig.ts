import { existsSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { MINUTE } from '../../../core/model/duration.ts';
import { InputError } from '../../../core/support/errors.ts';
import { listOf } from '../../../core/support/text.ts';
import type { Connection, Credentials } from './connection.ts';

const SERVICE_ACCOUNT_TOKEN = '/var/run/secrets/kubernetes.io/serviceaccount/token';

/** Short enough to follow a token file that is rotated. The client itself keeps a plugin's token until it expires. */
const REUSE_FOR = MINUTE;

let chosenContext: string | undefined;

/** For the rest of the process, as kubectl's `--context`. */
export function useContext(name: string): void {
  chosenContext = name;
}

/** The kubeconfig as kubectl finds it, exec plugins included, or in a pod its ServiceAccount. */
export async function localConnection(file?: string): Promise<Connection> {
  const sources = file ? [file] : [process.env.KUBECONFIG || join(homedir(), '.kube', 'config')];
  const inPod = !file && existsSync(SERVICE_ACCOUNT_TOKEN);
  if (!inPod && !sources[0]?.split(':').some(existsSync)) {
    throw new InputError(
      `${sources[0]}: there is no such kubeconfig. Pass --kubeconfig. plan, explain, doctor and init can read files instead.`,
    );
  }
  // Only live commands pay for the import, and only for this part of the client.
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  const config = new KubeConfig();
  try {
    if (file) config.loadFromFile(file);
    else config.loadFromDefault();
  } catch {
    // The parser's own message would quote credentials.
    throw new InputError(`${sources[0]}: is not a kubeconfig that can be read`);
  }
  if (chosenContext && !config.getContextObject(chosenContext))
    throw new InputError(
      `${sources[0]}: has no context ${chosenContext}. It has ${listOf(
        config.getContexts().map(({ name }) => name),
        10,
      )}.`,
    );
  if (chosenContext) config.setCurrentContext(chosenContext);
  const cluster = config.getCurrentCluster();
  if (!cluster) throw new InputError(`${sources[0]}: has no current context`);
  if (cluster.skipTLSVerify || !cluster.server.startsWith('https://')) {
    throw new InputError(
      `${sources[0]}: cluster ${cluster.name} must use https and a certificate authority. Lowtide always verifies TLS.`,
    );
  }
  if (cluster.proxyUrl)
    throw new InputError(`${sources[0]}: cluster ${cluster.name} has a proxy-url, which Lowtide cannot use`);
  async function resolve(): Promise<Credentials> {
    const options: RequestOptions = {};
    await config.applyToHTTPSOptions(options);
    const { ca, cert, key, servername } = options as Credentials;
    const authorization = (options.headers as Record<string, string> | undefined)?.Authorization;
    return { ca, cert, key, authorization, ...(servername && { servername }) };
  }

  // Requests that start together share one run of an exec plugin, which may be slow or ask for a code.
  let last: { at: number; answer: Promise<Credentials> } | undefined;
  return {
    server: cluster.server,
    credentials(renew) {
      if (renew || !last || Date.now() - last.at >= REUSE_FOR) last = { at: Date.now(), answer: resolve() };
      return last.answer.catch((error) => {
        last = undefined;
        throw error;
      });
    },
  };
}

import { createInterface } from 'node:readline';
import { formatSelector } from '../../../core/model/selector.ts';
import { CutShortError, hasStatus, type KubeApi, KubeError, type ListOptions, RESOURCES, type Ref } from './api.ts';
import { parsePage, parseReply } from './page.ts';
import type { Kind, Raw } from './schema/index.ts';
import type { Transport } from './transport.ts';

const WATCH_SECONDS = 240;
const TOKEN = /"continue":"([\w=-]+)"/;

interface PageRequest {
  readonly earlyToken: Promise<string | undefined>;
  readonly reply: Promise<Buffer[]>;
}

export interface WatchEvent<K extends Kind> {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  readonly object: Raw<K>;
}

function pathOf(kind: Kind, { namespace, name }: Partial<Ref>): string {
  const [apiVersion, plural] = RESOURCES[kind];
  const scope = namespace ? `/namespaces/${encodeURIComponent(namespace)}` : '';
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${scope}/${plural}${name ? `/${encodeURIComponent(name)}` : ''}`;
}

function listPath(kind: Kind, { namespace, selector, fields }: ListOptions, more: Record<string, string>): string {
  const query = new URLSearchParams(more);
  if (selector?.length) query.set('labelSelector', formatSelector(selector));
  if (fields)
    query.set(
      'fieldSelector',
      Object.entries(fields)
        .map(([key, value]) => `${key}=${value}`)
        .join(','),
    );
  return `${pathOf(kind, { namespace })}?${query}`;
}

export class HttpApi implements KubeApi {
  readonly transport: Transport;
  private readonly pageSize: number;

  constructor(transport: Transport, pageSize = 500) {
    this.transport = transport;
    this.pageSize = pageSize;
  }

  optionally<T>(read: (api: KubeApi) => Promise<T>): Promise<T> {
    return this.transport.optionally((transport) => read(new HttpApi(transport, this.pageSize)));
  }

  async list<K extends Kind>(
    kind: K,
    options: ListOptions,
    onPage: (items: readonly Raw<K>[]) => void,
  ): Promise<string> {
    const label = `Kubernetes GET ${pathOf(kind, {})}: `;
    for (let current = this.requestPage(kind, options); ; ) {
      // The next page's token comes first in a reply, so the server can work on that page while we read this one.
      const early = await current.earlyToken;
      const next = early ? this.requestPage(kind, options, early) : undefined;
      const page = parsePage<Raw<K>>(await current.reply, onPage);
      if (!page) throw new CutShortError(label);
      const { items, metadata } = page;
      if (items === undefined) throw new Error(`${label}the reply is not a list`);
      onPage(items ?? []);
      // Only an empty token ends a list. A page may be empty and still not be the last.
      if (!metadata?.continue) return metadata?.resourceVersion ?? '';
      current = next && early === metadata.continue ? next : this.requestPage(kind, options, metadata.continue);
    }
  }

  private requestPage(kind: Kind, options: ListOptions, token?: string): PageRequest {
    const start = options.cached ? { resourceVersion: '0' } : undefined;
    const path = listPath(kind, options, { limit: String(this.pageSize), ...(token ? { continue: token } : start) });
    let found: (token?: string) => void;
    const earlyToken = new Promise<string | undefined>((resolve) => {
      found = resolve;
    });
    const reply = this.transport.chunks(path, (bytes) => found(TOKEN.exec(bytes.toString('utf8', 0, 2000))?.[1]));
    // A failure is reported to whoever awaits the page, and to nobody if it was asked for in vain.
    reply.catch(() => undefined).then(() => found());
    return { earlyToken, reply };
  }

  async get<K extends Kind>(kind: K, ref: Ref): Promise<Raw<K> | undefined> {
    try {
      return await this.transport.json<Raw<K>>({ method: 'GET', path: pathOf(kind, ref) });
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  async patch(kind: Kind, ref: Ref, body: object): Promise<void> {
    await this.transport.json({
      method: 'PATCH',
      path: pathOf(kind, ref) + (ref.subresource ? `/${ref.subresource}` : ''),
      body,
    });
  }

  async create(kind: Kind, body: Raw): Promise<void> {
    await this.transport.json({ method: 'POST', path: pathOf(kind, { namespace: body.metadata.namespace }), body });
  }

  /** The UID keeps it from hitting a StatefulSet's new pod of the same name. */
  async evict({ namespace, name, uid }: Ref & { uid: string }): Promise<void> {
    const body = {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { namespace, name },
      deleteOptions: { preconditions: { uid } },
    };
    await this.transport.json({ method: 'POST', path: `${pathOf('Pod', { namespace, name })}/eviction`, body });
  }

  async deletePod(pod: Ref & { uid: string }): Promise<void> {
    await this.transport.json({
      method: 'DELETE',
      path: pathOf('Pod', pod),
      body: { preconditions: { uid: pod.uid } },
    });
  }

  /** Ends when the server closes the watch. An expired `resourceVersion` throws a 410. */
  async *watch<K extends Kind>(kind: K, options: ListOptions, resourceVersion: string): AsyncGenerator<WatchEvent<K>> {
    const query = {
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion,
      timeoutSeconds: String(WATCH_SECONDS),
    };
    const body = await this.transport.stream(
      { method: 'GET', path: listPath(kind, options, query) },
      (WATCH_SECONDS + 10) * 1000,
    );
    try {
      for await (const line of createInterface({ input: body, crlfDelay: Infinity })) {
        const event = parseReply<WatchEvent<K> | { type: 'ERROR'; object: { code?: number; message?: string } }>(line);
        if (!event) throw new Error(`The watch of ${RESOURCES[kind][1]} was cut short`);
        if (event.type === 'ERROR')
          throw new KubeError(event.object.code ?? 500, event.object.message ?? 'The watch failed');
        yield event;
      }
    } finally {
      body.destroy();
    }
  }
}

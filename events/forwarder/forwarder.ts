import { setTimeout } from 'node:timers/promises';
import { upsert } from '../../core/support/collections.ts';
import { hasStatus } from '../../infra/adapters/kubernetes/api.ts';
import type { Connection } from '../../infra/adapters/kubernetes/connection.ts';
import { HttpApi } from '../../infra/adapters/kubernetes/http-api.ts';
import type { Kind, Raw } from '../../infra/adapters/kubernetes/schema/index.ts';
import { Transport } from '../../infra/adapters/kubernetes/transport.ts';
import { type Cause, DENIED } from '../contract.ts';
import { AwaitedNamespaces } from './awaited.ts';
import { Coalescer } from './coalescer.ts';
import { configWatch, successorsIn, WATCHES, type Watch } from './watches.ts';

const LONGEST_RETRY = 30_000;
/** How often to see whether a missing CRD has been installed. */
const LOOK_FOR_CRD_EVERY = 300_000;
/** Often enough to fall in each of the alarm's five-minute periods. */
const REPORT_DENIAL_EVERY = 120_000;
/** Small pages keep the heap small, and the forwarder runs in 128 MB. */
const PAGE_SIZE = 100;

export interface ForwarderOptions {
  readonly connection: Connection;
  readonly signal: AbortSignal;
  /** The config's ConfigMap, as `namespace/name`. */
  readonly configMap?: string;
  send(causes: Cause[]): Promise<void>;
  onError(error: unknown): void;
  /** Called once every kind is being watched, or is known not to exist. */
  onReady?(): void;
}

const sleep = (milliseconds: number, signal: AbortSignal) =>
  setTimeout(milliseconds, undefined, { signal }).catch(() => undefined);

/** Lists, then watches from there, and lists again when the watch has fallen too far behind. */
async function follow(watch: Watch<Kind>, notify: (cause: Cause) => void, options: ForwarderOptions) {
  const { connection, signal } = options;
  const api = new HttpApi(new Transport(connection, signal), PAGE_SIZE);
  const awaited = new AwaitedNamespaces(
    (namespace, until) =>
      void follow(successorsIn(namespace) as Watch<Kind>, notify, { ...options, signal: until, onReady: undefined }),
  );
  let marks: Map<string, string> | undefined;
  let resourceVersion: string | undefined;
  const see = (object: Raw, next: Map<string, string>) => {
    const uid = object.metadata.uid ?? object.metadata.name;
    const [before, after] = [marks?.get(uid), watch.markOf(object)];
    next.set(uid, after);
    awaited.set(uid, watch.awaits?.(object) ?? []);
    const cause = before !== after && (marks || watch.wakesOnStart) ? watch.causeOf(before, after) : undefined;
    if (cause) notify(cause);
  };

  for (let retry = 100; !signal.aborted; await sleep(retry, signal)) {
    try {
      if (resourceVersion === undefined || !marks) {
        const listed = new Map<string, string>();
        resourceVersion = await api.list(watch.kind, watch.options, (items) => {
          for (const item of items) see(item, listed);
        });
        marks = listed;
        awaited.keep(marks);
        options.onReady?.();
      }
      for await (const { type, object } of api.watch(watch.kind, watch.options, resourceVersion)) {
        retry = 100;
        resourceVersion = object.metadata.resourceVersion ?? resourceVersion;
        if (type === 'DELETED') {
          const uid = object.metadata.uid ?? object.metadata.name;
          marks.delete(uid);
          awaited.set(uid, []);
        } else if (type !== 'BOOKMARK') see(object, marks);
      }
      retry = 100;
    } catch (error) {
      // A 504 may say that our version is ahead of the server's, as it is after etcd has been restored.
      if (hasStatus(error, 404, 410, 504)) resourceVersion = undefined;
      const isAbsent = hasStatus(error, 404) || (watch.isOptional === true && hasStatus(error, 403));
      if (!isAbsent && !hasStatus(error, 410) && !signal.aborted) options.onError(error);
      if (isAbsent) options.onReady?.();
      retry = isAbsent ? LOOK_FOR_CRD_EVERY : Math.min(2 * retry, LONGEST_RETRY);
    }
  }
  awaited.keep(new Set());
}

/** Turns watches into wake-ups until the signal is aborted. The Lambda, the Deployment and `lowtide run` all host this. */
export async function forward(options: ForwarderOptions): Promise<void> {
  const { signal, send, onError } = options;
  // One for each cause, so that a stream of joining nodes does not hold up the first pending pod.
  const coalescers = new Map<Cause, Coalescer>();
  const clock = { now: () => Date.now(), sleep: (milliseconds: number) => sleep(milliseconds, signal) };
  const notify = (cause: Cause) =>
    upsert(coalescers, cause, () => new Coalescer(() => send([cause]), clock, onError)).add();
  let deniedAt = -Infinity;
  const onWatchError = (error: unknown) => {
    onError(error);
    if (!hasStatus(error, 401, 403) || clock.now() - deniedAt < REPORT_DENIAL_EVERY) return;
    deniedAt = clock.now();
    notify(DENIED);
  };
  const watches = [...WATCHES, ...(options.configMap ? [configWatch(options.configMap) as Watch<Kind>] : [])];
  const starting = new Set(watches);
  const readyFor = (watch: Watch<Kind>) => () => {
    if (starting.delete(watch) && !starting.size) options.onReady?.();
  };
  await Promise.all(
    watches.map((watch) => follow(watch, notify, { ...options, onError: onWatchError, onReady: readyFor(watch) })),
  );
  await Promise.all([...coalescers.values()].map((coalescer) => coalescer.close()));
}

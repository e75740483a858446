import { matches } from '../../../core/model/selector.ts';
import { tally, upsert } from '../../../core/support/collections.ts';
import { type KubeApi, KubeError, type ListOptions, type Ref } from './api.ts';
import type { Kind, Raw } from './schema/index.ts';

const keyOf = ({ namespace, name }: Ref) => `${namespace ?? ''}/${name}`;
const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function merged(target: unknown, patch: unknown): unknown {
  if (!isMap(patch)) return patch;
  const result = isMap(target) ? { ...target } : {};
  for (const key in patch) {
    const value = patch[key];
    if (value === null) delete result[key];
    else if (value !== undefined) result[key] = merged(result[key], value);
  }
  return result;
}

const fieldOf = (object: unknown, path: string) =>
  path.split('.').reduce((value, key) => (isMap(value) ? value[key] : undefined), object) ?? '';

/** Objects in memory behind the API server's interface. A change replaces an object and never alters it. */
export class MemoryApi implements KubeApi {
  private readonly objects = new Map<Kind, Map<string, Raw>>();
  /** Rises with every change. */
  version = 0;
  private readonly changes = new Map<Kind, number>();
  /** Each kind's keys in order, until one is added or removed. */
  private readonly orders = new Map<Kind, string[]>();

  /** Rises with every change to an object of this kind. */
  versionOf(kind: Kind): number {
    return this.changes.get(kind) ?? 0;
  }

  /** Rises with every change to an object of any other kind. */
  versionBesides(...kinds: Kind[]): number {
    return kinds.reduce((rest, kind) => rest - this.versionOf(kind), this.version);
  }

  /** In the API server's order, so that a plan does not depend on the order of its files. */
  private inOrder<K extends Kind>(kind: K): Raw<K>[] {
    const objects = this.objects.get(kind);
    if (!objects) return [];
    return upsert(this.orders, kind, () => [...objects.keys()].sort()).map((key) => objects.get(key) as Raw<K>);
  }

  all<K extends Kind>(kind: K): Raw<K>[] {
    return [...(this.objects.get(kind)?.values() ?? [])] as Raw<K>[];
  }

  find<K extends Kind>(kind: K, ref: Ref): Raw<K> | undefined {
    return this.objects.get(kind)?.get(keyOf(ref)) as Raw<K> | undefined;
  }

  put<K extends Kind>(kind: K, object: Raw<K>): void {
    const metadata = { ...object.metadata, resourceVersion: String(++this.version) };
    const objects = upsert(this.objects, kind, () => new Map<string, Raw>());
    const { size } = objects;
    const [key, stored] = [keyOf(metadata), { ...object, kind, metadata }];
    objects.set(key, stored);
    if (objects.size > size) this.orders.delete(kind);
    this.changed(kind, key, stored);
  }

  /** Keys sort as the API server lists their objects. One that was removed comes without its object. */
  protected changed(kind: Kind, _key: string, _object?: Raw): void {
    tally(this.changes, kind, 1);
  }

  update(kind: Kind, ref: Ref, patch: object): void {
    const current = this.find(kind, ref);
    if (!current) throw new KubeError(404, `${kind} ${keyOf(ref)} not found`);
    const expected = (patch as Partial<Raw>).metadata?.resourceVersion;
    if (expected && expected !== current.metadata.resourceVersion)
      throw new KubeError(409, `${kind} ${keyOf(ref)} has been modified`);
    this.put(kind, merged(current, patch) as Raw);
  }

  remove(kind: Kind, ref: Ref): void {
    const key = keyOf(ref);
    if (!this.objects.get(kind)?.delete(key)) return;
    this.version++;
    this.orders.delete(kind);
    this.changed(kind, key);
  }

  async list<K extends Kind>(
    kind: K,
    options: ListOptions,
    onPage: (items: readonly Raw<K>[]) => void,
  ): Promise<string> {
    const { namespace, selector = [], fields = {} } = options;
    const wanted = Object.entries(fields);
    const selected = (object: Raw) =>
      (namespace === undefined || namespace === object.metadata.namespace) &&
      matches(selector, object.metadata.labels ?? {}) &&
      wanted.every(([path, value]) => fieldOf(object, path) === value);
    onPage(this.inOrder(kind).filter(selected));
    return String(this.version);
  }

  async get<K extends Kind>(kind: K, ref: Ref) {
    return this.find(kind, ref);
  }

  async patch(kind: Kind, ref: Ref, patch: object): Promise<void> {
    this.update(kind, ref, patch);
  }

  async create(kind: Kind, object: Raw): Promise<void> {
    if (this.find(kind, object.metadata)) throw new KubeError(409, `${kind} ${keyOf(object.metadata)} already exists`);
    this.put(kind, object);
  }

  async evict(_: Ref & { uid: string }): Promise<void> {
    throw new KubeError(405, 'Pods that were read from files cannot be evicted');
  }

  async deletePod(_: Ref & { uid: string }): Promise<void> {
    throw new KubeError(405, 'Pods that were read from files cannot be deleted');
  }
}

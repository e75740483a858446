import { sumBy } from 'es-toolkit';
import type { ChoosingPool, Config } from '../config/config.ts';
import { choosingPools } from '../config/config.ts';
import type { Watched } from '../gate/money.ts';
import { audit } from '../gate/money.ts';
import { DAY } from '../model/duration.ts';
import { familyPrefix, parseMemberName } from '../model/family-names.ts';
import type { Snapshot } from '../snapshot.ts';
import type { State } from '../stored/state.ts';
import { own } from '../support/collections.ts';
import { fingerprint } from '../support/text.ts';
import { rangeQueries } from './family/blueprint.ts';
import { withWeights } from './launch-types.ts';
import { familyEntryOf } from './managed.ts';
import { DEFAULT_JOIN_TIMEOUT, settingsOf } from './settings.ts';

/** A family's groups share one record, so that a bad image is not tried in each of them. */
export const recordKeyOf = (group: string): string => parseMemberName(group)?.prefix ?? group;

function watchedFamily(entry: ChoosingPool, read: Pick<Snapshot, 'groups' | 'catalog'>, config: Config): Watched {
  const groups = read.groups.filter((it) => familyEntryOf(it, config) === entry);
  const source = rangeQueries(read.groups, config).find(({ pool }) => pool === entry.name);
  return {
    group: {
      name: familyPrefix(config.cluster, entry.name),
      desired: sumBy(groups, ({ desired }) => desired),
      instances: groups.flatMap(({ instances }) => instances),
      options: [{ template: '' }],
    },
    joinTimeout: entry.joinTimeout ?? config.joinTimeout ?? DEFAULT_JOIN_TIMEOUT,
    templates: fingerprint(own(read.catalog.templates, source?.template ?? '')?.id ?? ''),
    family: { maxCpu: entry.choose.maxCpu, groups },
  };
}

/** A group, or the family that it or this key is of, as the gate's bounds on launches see it. */
export function watched(name: string, read: Pick<Snapshot, 'groups' | 'catalog'>, config: Config): Watched | undefined {
  const { groups, catalog } = read;
  const entry = choosingPools(config).find((it) => familyPrefix(config.cluster, it.name) === recordKeyOf(name));
  if (entry) return watchedFamily(entry, read, config);
  const group = groups.find((it) => it.name === name);
  if (!group) return undefined;
  const templates = group.options.map(({ template }) => own(catalog.templates, template)?.id ?? template);
  return {
    group: withWeights(group, catalog),
    joinTimeout: settingsOf(config, group).joinTimeout,
    templates: fingerprint([...new Set(templates)].join()),
  };
}

/** The gate's records, up to date with a snapshot. One whose group a read has missed is kept for a day. */
export function auditPools({ unjoined = {} }: State, snapshot: Snapshot, config: Config, now: number) {
  const entries = Object.entries(unjoined).flatMap(([name, record]) => {
    const pool = watched(name, snapshot, config);
    const kept = now - record.askedAt < DAY ? record : undefined;
    const next = pool ? audit(record, pool, snapshot.nodes, now) : kept;
    return next ? [[name, next] as const] : [];
  });
  return Object.fromEntries(entries);
}

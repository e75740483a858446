import type { Config } from '../config/config.ts';
import type { Watched } from '../gate/money.ts';
import { audit } from '../gate/money.ts';
import type { Catalog } from '../model/catalog.ts';
import { DAY } from '../model/duration.ts';
import type { Group } from '../model/group.ts';
import type { Snapshot } from '../snapshot.ts';
import type { State } from '../stored/state.ts';
import { own } from '../support/collections.ts';
import { fingerprint } from '../support/text.ts';
import { withWeights } from './launch-types.ts';
import { settingsOf } from './settings.ts';

/** A group as the gate's bound on launches sees it. */
export function watched(group: Group, config: Config, catalog: Catalog): Watched {
  const templates = group.options.map(({ template }) => own(catalog.templates, template)?.id ?? template);
  return {
    group: withWeights(group, catalog),
    joinTimeout: settingsOf(config, group).joinTimeout,
    templates: fingerprint([...new Set(templates)].join()),
  };
}

/** The gate's records, up to date with a snapshot. One whose group a read has missed is kept for a day. */
export function auditPools(
  { unjoined = {} }: State,
  { groups, nodes, catalog }: Snapshot,
  config: Config,
  now: number,
) {
  const entries = Object.entries(unjoined).flatMap(([name, record]) => {
    const group = groups.find((it) => it.name === name);
    const kept = now - record.askedAt < DAY ? record : undefined;
    const next = group ? audit(record, watched(group, config, catalog), nodes, now) : kept;
    return next ? [[name, next] as const] : [];
  });
  return Object.fromEntries(entries);
}

import { pick } from 'es-toolkit';
import { driftOf } from '../../groups/drift.ts';
import { wholeOf } from '../../groups/pool.ts';
import { POLICIES } from '../../model/disruption.ts';
import { formatDuration } from '../../model/duration.ts';
import { reason } from '../../model/reason.ts';
import type { World } from '../../observe/world.ts';
import { fingerprint, timestamp } from '../../support/text.ts';
import type { Candidate } from '../candidates.ts';
import type { Selection } from '../selection.ts';
import type { Cause, Disposition } from './cause.ts';
import { firstOf, kept, leaving } from './cause.ts';
import { maintenance, unhealthy } from './repair.ts';
import { surplus } from './surplus.ts';

const outdated: Cause = (candidate, { world }) => {
  const { instance, pool } = candidate;
  const drift = pool.settings.replace.outdated && driftOf(instance, pool, world.snapshot.catalog);
  return drift ? leaving(candidate, POLICIES.outdated, reason('Outdated', drift)) : undefined;
};

/** Each node's limit is up to this share earlier, so that nodes born together do not go together. */
const SPREAD = 0.1;

const maxAge: Cause = (candidate, { world: { now } }) => {
  const { node, pool, instance } = candidate;
  const limit = pool.settings.replace.maxAge;
  if (!limit) return undefined;
  const share = (Number.parseInt(fingerprint(instance.id).slice(-4), 36) % 1000) / 1000;
  if (now - node.createdAt < limit * (1 - SPREAD * share)) return undefined;
  return leaving(
    candidate,
    POLICIES.maxAge,
    reason('TooOld', `It joined at ${timestamp(node.createdAt)}, and maxAge is ${formatDuration(limit)}.`),
  );
};

const emptyCluster: Cause<Selection> = (candidate, { emptying }) => {
  if (!emptying.underWay) return undefined;
  const message = 'Only system and expendable pods remain, and allowEmptyCluster is set.';
  return leaving(candidate, POLICIES.emptyCluster, reason('EmptyingCluster', message));
};

/** A pool above its ceiling shrinks even if its pods then have nowhere to go. */
const ceiling: Cause<Selection> = (candidate, selection) => {
  const { instance, wait } = candidate;
  const pool = wholeOf(candidate.pool);
  const { size, source } = pool.ceiling;
  const after = selection.capacityWithout(candidate);
  // A weighted group may overshoot a ceiling that it has not asked to pass.
  if (after < size && (after + instance.weight <= size || pool.desired <= size)) return undefined;
  const hold = selection.holdOnEvictions(candidate, POLICIES.ceiling) ?? selection.holdOnLastNode();
  if (hold) return kept(hold);
  selection.vacate(candidate, { limitFill: false, force: () => true });
  const message = `${pool.title} is above its ceiling of ${size} (${source}). ${wait?.message ?? ''}`;
  return leaving(candidate, POLICIES.ceiling, reason('AboveCeiling', message.trim()));
};

/** Asked for the nodes in order of removal, each on top of the choices before it. `surplus` has an answer for all. */
export const removalOf = (candidate: Candidate, selection: Selection): Disposition =>
  firstOf([emptyCluster, ceiling, surplus], candidate, selection) as Disposition;

/** Why the node should give way to a new one, whatever that costs. `replacement/savings.ts` judges whole sets instead. */
export function expiryOf(candidate: Candidate, world: World) {
  const expiry = firstOf([unhealthy, maintenance, outdated, maxAge], candidate, { world });
  return expiry?.is === 'leaving' ? pick(expiry, ['cause', 'reason']) : undefined;
}

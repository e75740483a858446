import { SECOND } from '../../../core/model/duration.ts';
import type { Span } from '../../../core/observe/windows.ts';
import { applyChanges, CHAIN_LASTS, emptyPicture, type Picture } from '../../../core/stored/record.ts';
import { InputError } from '../../../core/support/errors.ts';
import { timestamp } from '../../../core/support/text.ts';
import { parseEntry } from './entry-schema.ts';
import { type Stretch, StretchBuilder } from './stretch.ts';

/** This many full passes in a row must be missing for a gap. */
const MISSED_PASSES = 3;
const SHORTEST_GAP = 10 * SECOND;

type Stored = { readonly value: unknown; readonly place: string };

export interface RecordSource {
  /** For messages. */
  readonly name: string;
  /** Oldest first. It may begin earlier than asked. */
  entries(from: number): AsyncIterable<Stored> | Iterable<Stored>;
}

/** What the record holds of the time that was asked for. */
export interface Period {
  readonly cluster: string;
  readonly asked: Span;
  /** Oldest first, and at least one. */
  readonly stretches: readonly Stretch[];
  /** Reading was stopped before the end. */
  readonly cutShort: boolean;
}

export const longestPause = ({ every }: Pick<Stretch, 'every'>): number =>
  Math.max(SHORTEST_GAP, (MISSED_PASSES + 0.5) * every);

const boundsOf = (pools: Picture['pools']) =>
  JSON.stringify(Array.from(pools, ([name, { min, max }]) => [name, min, max]).sort());

/** Each entry with the whole picture that it leaves. A chain is followed only as far as it is unbroken. */
async function* pictures(source: RecordSource, { start, end }: Span) {
  const chains = new Map<string, { picture: Picture; next: number; startedAt: number }>();
  for await (const { value, place } of source.entries(Math.max(0, start - CHAIN_LASTS))) {
    const entry = parseEntry(value, place);
    if (entry.at > end) return;
    if (entry.index === 0) {
      for (const [id, { startedAt }] of chains) if (entry.at - startedAt > 2 * CHAIN_LASTS) chains.delete(id);
      chains.set(entry.chain, { picture: emptyPicture(), next: 0, startedAt: entry.at });
    }
    const chain = chains.get(entry.chain);
    if (chain?.next !== entry.index) continue;
    chain.next++;
    applyChanges(chain.picture, entry.changes);
    if (entry.at >= start) yield { entry, picture: chain.picture, place };
  }
}

export async function readPeriod(source: RecordSource, asked: Span, mustStop = () => false): Promise<Period> {
  const all: Stretch[] = [];
  let builder: StretchBuilder | undefined;
  let cluster: string | undefined;
  let lastAt = 0;
  let cutShort = false;
  for await (const { entry, picture, place } of pictures(source, asked)) {
    cluster ??= entry.cluster;
    if (entry.cluster !== cluster)
      throw new InputError(`${place}: is of the cluster ${entry.cluster}, and the entries before it of ${cluster}`);
    // A clock that was set back.
    if (entry.at < lastAt) continue;
    lastAt = entry.at;
    if (builder && entry.at - builder.stretch.end > longestPause(builder.stretch)) builder = undefined;
    builder?.see(entry, picture);
    if (entry.light) continue;
    if (
      !builder ||
      boundsOf(builder.stretch.pools) !== boundsOf(picture.pools) ||
      entry.every > builder.stretch.every
    ) {
      builder = new StretchBuilder(entry, picture);
      all.push(builder.stretch);
    }
    cutShort = builder.stretch.end > builder.stretch.start && mustStop();
    if (cutShort) break;
  }
  const stretches = all.filter(({ start, end }) => end > start);
  if (cluster !== undefined && stretches.length) return { cluster, asked, stretches, cutShort };
  const found = cluster === undefined ? 'no pass' : 'no two full passes in a row';
  throw new InputError(
    `${source.name} has recorded ${found} since ${timestamp(asked.start)}. Let Lowtide run for a while, or look further back.`,
  );
}

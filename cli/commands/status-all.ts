import { round, sum, sumBy } from 'es-toolkit';
import { formatDuration, SECOND } from '../../core/model/duration.ts';
import { timestamp } from '../../core/support/text.ts';
import { openStore } from '../inputs.ts';
import { print, printJson, warn } from '../output.ts';
import { allTables } from '../stacks.ts';
import { table } from '../table.ts';

/** A table that cannot be read is a line of its own, and does not hide the others. */
async function rowOf(name: string) {
  try {
    const { summary, lastPassAt } = await (await openStore(name)).readState();
    const { cluster = name, pools = [], pods = {}, warnings = [], withheld } = summary ?? {};
    return {
      cluster,
      table: name,
      mode: summary ? (withheld?.code ?? 'Acting') : 'No pass yet',
      lastPassAt: lastPassAt === undefined ? undefined : timestamp(lastPassAt),
      nodes: sumBy(pools, ({ nodes }) => nodes),
      costPerHour: round(
        sumBy(pools, ({ costPerHour = 0 }) => costPerHour),
        2,
      ),
      pending: sum(Object.values({ ...pods, ignored: 0 })),
      warnings: warnings.length,
    };
  } catch (error) {
    warn(error);
    process.exitCode = 1;
    return { cluster: name, table: name, mode: 'Unreadable' };
  }
}

export async function statusOfAll({ json }: { json?: boolean }): Promise<void> {
  const clusters = await Promise.all((await allTables()).map(rowOf));
  if (json) return printJson({ clusters });
  const ago = (at?: string) =>
    at ? `${formatDuration(Math.round((Date.now() - Date.parse(at)) / SECOND) * SECOND)} ago` : '-';
  print(
    table(
      ['CLUSTER', 'MODE', 'LAST PASS', 'NODES', '$/HOUR', 'PENDING', 'WARNINGS'],
      clusters.map((it) => [
        it.cluster,
        it.mode,
        ago(it.lastPassAt),
        it.nodes ?? '-',
        it.costPerHour ?? '-',
        it.pending ?? '-',
        it.warnings ?? '-',
      ]),
    ),
  );
}

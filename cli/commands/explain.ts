import { withTitles } from '../../core/model/pool-names.ts';
import { observe } from '../../core/observe/observe.ts';
import { explainWithHistory } from '../../core/tools/explain/explain.ts';
import type { Fact } from '../../core/tools/explain/next-node.ts';
import { type InputOptions, planFor } from '../inputs.ts';
import { print, printJson } from '../output.ts';
import { table } from '../table.ts';

const rowOf = ({ kind, name, value = '', sources }: Fact) => [kind, name, value, sources.join(', ')];

export async function explainCommand(name: string, files: string[], options: InputOptions & { json?: boolean }) {
  const { plan, snapshot, state, config, now, store } = await planFor(files, options);
  const answer = await explainWithHistory(
    { name },
    { plan, state, world: observe(snapshot, state, config, now) },
    store,
  );
  if (options.json) return printJson(answer);
  print([
    `${answer.kind} ${withTitles(plan.pools)(answer.name)}: ${answer.status}`,
    answer.reason,
    ...answer.details.map((it) => `  ${it}`),
  ]);
  if (answer.nextNode?.length)
    print(['', ...table(['NEXT NODE', 'NAME', 'VALUE', 'FROM'], answer.nextNode.map(rowOf))]);
}

import { plural } from '../../core/support/text.ts';
import type { Finding } from '../../core/tools/doctor/finding.ts';
import { examine } from '../../infra/adapters/doctor/examine.ts';
import { type InputOptions, openInputs, sourcesOf } from '../inputs.ts';
import { print, printAsIs, printJson, terminalWidth } from '../output.ts';

/** A command goes on over several lines where the terminal is too narrow for it. */
const folded = (line: string) =>
  line.length > (terminalWidth() ?? Infinity) && /^(aws|kubectl|eksctl) /.test(line)
    ? line
        .replace(/ (--[a-z]|-p )(?=[^']*(?:'[^']*'[^']*)*$)/g, ' \\\n  $1')
        .replace('"annotations":{', '$&\n    ')
        .split('\n')
    : [line];

/** The fix is neither indented nor wrapped, so that it can be pasted as it is. */
function show({ code, object, consequence, advice, fix }: Finding): void {
  print([`${code}: ${object}`, `  ${consequence}`, `  ${advice}:`, '']);
  printAsIs([...fix.split('\n').flatMap(folded), '', '']);
}

export async function doctor(files: string[], options: InputOptions & { json?: boolean }): Promise<void> {
  const inputs = await openInputs(files, options);
  const { findings, skipped } = await examine(inputs.kube, inputs.aws, sourcesOf(inputs), inputs.config);
  if (inputs.dump && !inputs.dump.header && !inputs.dump.kube.all('Pod').length) {
    skipped.push('Pods: the files hold none');
  }
  if (findings.length) process.exitCode = 1;
  if (options.json) return printJson({ findings, skipped });
  for (const finding of findings) show(finding);
  print([
    ...skipped.map((what) => `Not examined. ${what}`),
    findings.length ? `${plural(findings.length, 'finding')}.` : 'No findings.',
  ]);
}

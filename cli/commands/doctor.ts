import { plural } from '../../core/support/text.ts';
import type { Finding } from '../../core/tools/doctor/finding.ts';
import { examine } from '../../infra/adapters/doctor/examine.ts';
import { type InputOptions, openInputs, sourcesOf } from '../inputs.ts';
import { print, printJson } from '../output.ts';

/** The fix is not indented, so that YAML can be pasted as it is. */
const render = ({ code, object, consequence, advice, fix }: Finding) => [
  `${code}: ${object}`,
  `  ${consequence}`,
  `  ${advice}:`,
  '',
  ...fix.split('\n'),
  '',
  '',
];

export async function doctor(files: string[], options: InputOptions & { json?: boolean }): Promise<void> {
  const inputs = await openInputs(files, options);
  const { findings, skipped } = await examine(inputs.kube, inputs.aws, sourcesOf(inputs), inputs.config);
  if (inputs.dump && !inputs.dump.header && !inputs.dump.kube.all('Pod').length) {
    skipped.push('Pods: the files hold none');
  }
  if (findings.length) process.exitCode = 1;
  if (options.json) return printJson({ findings, skipped });
  print([
    ...findings.flatMap(render),
    ...skipped.map((what) => `Not examined. ${what}`),
    findings.length ? `${plural(findings.length, 'finding')}.` : 'No findings.',
  ]);
}

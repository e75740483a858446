import type { UserData } from '../../../core/model/user-data.ts';
import { readKubeletArguments, UNKNOWN } from './kubelet-flags.ts';
import { merge, UNREADABLE } from './settings.ts';

export const isPowerShell = (text: string): boolean => /^[ \t]*<powershell>/im.test(text);

const VALUE = `'[^']*'|"(?:[^"\`]|\`.)*"|\\S+`;
const ASSIGNMENT = new RegExp(`^[ \\t]*(?:\\[string\\] *)?\\$(\\w+) *(\\+?)= *(${VALUE})(.*)`, 'gim');
const ARGUMENT = new RegExp(`-KubeletExtraArgs[: ] *(${VALUE})`, 'gi');

/** The `-KubeletExtraArgs` of Start-EKSBootstrap.ps1. A variable is known if it is set once, to plain text. */
export function readPowerShell(text: string): UserData {
  const script = text.replace(/^[ \t]*#.*/gm, '').replaceAll('`\n', ' ');
  const variables = new Map<string, string>();
  for (const [, name = '', appends, value = '', rest = ''] of script.matchAll(ASSIGNMENT)) {
    const plain = !appends && !rest.trim() && /^['"][^$]{0,4096}$/.test(value) && !variables.has(name.toLowerCase());
    variables.set(name.toLowerCase(), plain ? value.slice(1, -1) : UNKNOWN);
  }
  const calls = [...script.matchAll(ARGUMENT)].map(([, value = '']) => value);
  const [call = ''] = calls;
  if (new Set(calls).size > 1 || /^[(@]/.test(call) || call.length > 4096) return { family: 'windows', ...UNREADABLE };
  const expanded = call.replace(
    /\$\([^)]*\)|\$\{?([\w:]*\w)\}?/g,
    (_, name = '') => variables.get(name.toLowerCase()) ?? UNKNOWN,
  );
  return merge([{ family: 'windows' }, readKubeletArguments(expanded.replace(/[`'"]/g, ''))]);
}

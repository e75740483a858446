import { parse } from 'shell-quote';
import { UNKNOWN } from './kubelet-flags.ts';
import { attempt } from './settings.ts';

export interface Command {
  readonly words: readonly string[];
  /** It stands in an `if` or a `case`, or after `&&` or `||`. */
  readonly conditional: boolean;
  /** Its output goes to a file or a pipe. */
  readonly redirected: boolean;
}

/** Characters that one script's variables may expand to in all, so that `A=$A$A` cannot run away. */
const MOST_EXPANDED = 2 ** 20;
const DEEPEST_SUBSTITUTION = 5;

/** A comment, or text up to the next newline or semicolon outside quotes. */
const STATEMENT = /#.*|(?:[^'"\\\n;#]|\\[\s\S]|'[^']*'|"(?:[^"\\]|\\[\s\S])*"|(?<=\S)#)+/g;
const ASSIGNMENT = /^([A-Za-z_]\w*)(\+?)=(.*)$/s;
const PREFIX = /^(then|else|do|\{|!|sudo|exec|export|readonly|local|declare|-[rx])$/;

function withoutSubstitutions(script: string): string {
  let text = script.replace(/^[ \t]*#.*/gm, '').replaceAll('\\\n', '');
  for (let depth = 0; depth < DEEPEST_SUBSTITUTION; depth++) text = text.replace(/\$\([^()]*\)|`[^`\n]*`/g, UNKNOWN);
  return text;
}

/** Follows a script's variables as far as they are plain text. Nothing is run. */
export class Shell {
  readonly variables = new Map<string, string>();
  private expanded = 0;

  private readonly lookUp = (expression: string): string => {
    const [, name = '', fallback] = /^(\w+)(?::?-([^$]*))?$/.exec(expression) ?? [];
    const known = this.variables.get(name);
    const value = known === '' ? (fallback ?? '') : (known ?? UNKNOWN);
    this.expanded += value.length;
    return this.expanded > MOST_EXPANDED ? UNKNOWN : value;
  };

  private assign(word: string, conditional: boolean): void {
    const [, name = '', appends, text = ''] = ASSIGNMENT.exec(word) ?? [];
    const before = this.variables.get(name) ?? '';
    const value = appends ? before + text : text;
    // What a branch adds may or may not be there, but what came before it is.
    const added = value.startsWith(before) ? value.slice(before.length) : undefined;
    const doubtful = added === undefined || !before ? UNKNOWN : before + (/^[ ,]/.exec(added)?.[0] ?? '') + UNKNOWN;
    this.variables.set(name, conditional && value !== before ? doubtful : value);
  }

  *commands(script: string): Generator<Command> {
    let depth = 0;
    for (const [statement] of withoutSubstitutions(script).matchAll(STATEMENT)) {
      let command = { words: [] as string[], conditional: depth > 0, redirected: false };
      const commands = [command];
      for (const token of attempt(() => parse(statement, this.lookUp)) ?? []) {
        if (typeof token === 'string') command.words.push(token);
        else if ('pattern' in token) command.words.push(token.pattern);
        else if ('op' in token && /^(&&|\|\||\))$/.test(token.op)) {
          command = { words: [], conditional: true, redirected: false };
          commands.push(command);
        } else if ('op' in token) command.redirected = true;
      }
      for (const { words: all, conditional, redirected } of commands) {
        const start = all.findIndex((word) => !PREFIX.test(word));
        const words = start < 0 ? [] : all.slice(start);
        if (/^(if|case)$/.test(words[0] ?? '')) depth++;
        if (/^(fi|esac)$/.test(words[0] ?? '')) depth = Math.max(0, depth - 1);
        const first = words.findIndex((word) => !ASSIGNMENT.test(word));
        for (const word of first < 0 ? words : words.slice(0, first)) this.assign(word, conditional);
        if (first >= 0) yield { words: words.slice(first), conditional, redirected };
      }
    }
  }
}

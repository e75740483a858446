/** A script in order, as its own text and the bodies of its here-documents. */
export function splitHereDocuments(script: string): string[] {
  const pieces: string[][] = [[]];
  let end: string | undefined;
  for (const line of script.split('\n')) {
    if (end !== undefined && line.trim() === end) {
      end = undefined;
      pieces.push([]);
      continue;
    }
    pieces.at(-1)?.push(line);
    if (end !== undefined || line.trimStart().startsWith('#')) continue;
    end = /(?<!<)<<-? ?["'\\]?([A-Za-z_][\w-]*)/.exec(line)?.[1];
    if (end !== undefined) pieces.push([]);
  }
  return pieces.map((lines) => lines.join('\n'));
}

import { readFileSync, writeFileSync } from 'node:fs';
import * as z from 'zod';
import { configSchema } from '../core/config/config.ts';

/** Writes the JSON Schema and the config reference from the config's own schema. With --check it only compares. */

type Schema = z.core.JSONSchema.JSONSchema;

const PAGE = 'docs/configuration.md';
const GENERATED = /(<!-- keys -->\n)[\s\S]*(<!-- \/keys -->)/;

const schema = { ...z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7' }), title: 'Lowtide configuration' };

function* rowsOf({ properties = {}, required = [] }: Schema, prefix: string): Generator<string> {
  for (const [key, field] of Object.entries(properties) as [string, Schema][]) {
    const fallback = required.includes(key)
      ? 'required'
      : JSON.stringify(field.default)?.replace(/^(\[\]|\{\})$|"/g, '');
    const choices = field.enum ? ` One of ${field.enum.map((it) => `\`${it}\``).join(', ')}.` : '';
    if (key !== '$schema') yield `| \`${prefix}${key}\` | ${fallback ?? ''} | ${field.description}${choices} |`;
    yield* field.items ? rowsOf(field.items as Schema, `${prefix}${key}[].`) : rowsOf(field, `${prefix}${key}.`);
  }
}

const table = ['| Key | Default | Meaning |', '| --- | --- | --- |', ...rowsOf(schema, '')].join('\n');
/** The chart refuses unknown keys, and a switch that is text. Helm reads `off` its own way, so the rest is left to Lowtide. */
function keysOf({ type, properties, items, additionalProperties: others }: Schema): object {
  return {
    ...(type === 'boolean' && { type: ['boolean', 'null'] }),
    ...(properties && {
      properties: Object.fromEntries(Object.entries(properties).map(([key, it]) => [key, keysOf(it as Schema)])),
    }),
    ...(items && { items: keysOf(items as Schema) }),
    ...(others !== undefined && { additionalProperties: typeof others === 'object' ? keysOf(others) : others }),
  };
}

const forChart = keysOf({ ...schema, properties: { ...schema.properties, forwarder: {}, global: {} } });

const files = {
  'chart/values.schema.json': `${JSON.stringify(forChart, null, 2)}\n`,
  'lowtide.schema.json': `${JSON.stringify(schema, null, 2)}\n`,
  [PAGE]: readFileSync(PAGE, 'utf8').replace(GENERATED, (_, start, end) => `${start}${table}\n${end}`),
};

for (const [file, text] of Object.entries(files)) {
  if (!process.argv.includes('--check')) writeFileSync(file, text);
  else if (readFileSync(file, 'utf8') !== text) {
    console.error(`${file} is out of date. Run npm run docs.`);
    process.exitCode = 1;
  }
}

import * as z from 'zod';
import { parseValue } from '../../core/config/check.ts';
import { duration, strict } from '../../core/config/fields.ts';
import { InputError } from '../../core/support/errors.ts';

/** The only periods that CloudWatch Logs accepts. */
const RETENTIONS = [
  1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];

const like = (pattern: RegExp, example: string) => z.string().regex(pattern, `write it like ${example}`);

const ids = (prefix: string) =>
  z.preprocess(
    (value) => (typeof value === 'string' ? value.split(',').map((id) => id.trim()) : value),
    z.array(like(new RegExp(`^${prefix}-[0-9a-f]+$`), `${prefix}-0a1b2c3d,${prefix}-4e5f6a7b`)).min(1),
  );

const schema = strict({
  forwarder: z.enum(['lambda', 'pod', 'off']).default('lambda'),
  oidcProvider: like(
    /^[\w.-]+(\/[\w.-]+)*$/,
    'oidc.eks.us-east-1.amazonaws.com/id/ABC123, without https://',
  ).optional(),
  kubeconfigParameter: like(/^(\/[\w.-]+)+$|^[\w.-]+$/, '/lowtide/demo/kubeconfig').optional(),
  kubeconfigKey: like(/^arn:[\w-]+:kms:[\w-]+:\d{12}:key\/[\w-]+$/, 'arn:aws:kms:REGION:ACCOUNT:key/ID').optional(),
  subnets: ids('subnet').optional(),
  securityGroups: ids('sg').optional(),
  alarmTopic: like(/^arn:[\w-]+:sns:[\w-]+:\d{12}:[\w-]+$/, 'arn:aws:sns:REGION:ACCOUNT:NAME').optional(),
  pendingAlarm: duration.prefault('15m'),
  logRetentionDays: z.coerce
    .number()
    .refine((days) => RETENTIONS.includes(days), `must be one of ${RETENTIONS.join(', ')}`)
    .default(30),
  table: like(/^[\w.-]{3,255}$/, 'the name of a DynamoDB table').optional(),
})
  .refine((it) => !it.subnets === !it.securityGroups, 'give both subnets and securityGroups, or neither')
  .refine((it) => !it.kubeconfigKey || it.kubeconfigParameter, 'kubeconfigKey needs kubeconfigParameter')
  .refine((it) => !it.oidcProvider || it.forwarder === 'pod', 'oidcProvider needs forwarder=pod')
  .refine(
    (it) => it.forwarder !== 'pod' || !it.kubeconfigParameter || it.oidcProvider,
    'forwarder=pod with kubeconfigParameter needs oidcProvider, because Pod Identity is only on EKS',
  );

export type Params = z.infer<typeof schema>;

function splitFlag(flag: string): [string, string] {
  const [, key, value] = /^([^=]+)=(.+)$/.exec(flag) ?? [];
  if (!key || !value) throw new InputError(`--param ${flag}: write it as --param key=value`);
  return [key, value];
}

/** The params in serverless.yml, overridden by the `--param` flags. A mistyped one is an error, not a default. */
export const readParams = (written: object | null, flags: string | readonly string[] | null = []): Params =>
  parseValue(schema, { ...written, ...Object.fromEntries([flags ?? []].flat().map(splitFlag)) }, 'params');

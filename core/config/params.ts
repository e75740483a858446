import * as z from 'zod';
import { duration, labels, strict } from './fields.ts';

/** The only periods that CloudWatch Logs accepts. */
const RETENTIONS = [
  1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];

const like = (pattern: RegExp, example: string) => z.string().regex(pattern, `write it like ${example}`).optional();

function ids(prefix: string) {
  const message = `write it like ${prefix}-0a1b2c3d,${prefix}-4e5f6a7b`;
  return z
    .union([z.string(), z.array(z.string())], message)
    .transform((value) => (typeof value === 'string' ? value.split(',').map((id) => id.trim()) : value))
    .pipe(z.array(z.string().regex(new RegExp(`^${prefix}-[0-9a-f]+$`), message)).min(1))
    .optional();
}

const tagText = (most: number) =>
  z
    .string()
    .max(most)
    .regex(/^[\p{L}\p{N} _.:/=+@-]*$/u, 'may hold only letters, digits, spaces and _ . : / = + - @');

const tags = z.preprocess(
  (value) =>
    typeof value === 'string'
      ? Object.fromEntries(value.split(',').map((pair) => pair.trim().split(/=(.*)/, 2)))
      : value,
  labels.pipe(z.record(tagText(128).min(1), tagText(256))),
);

/** How the stack is deployed. No pass reads these. They have no defaults here, because several sources are merged. */
export const params = strict({
  region: like(/^[a-z]+(-[a-z]+)+-\d+$/, 'eu-west-1').describe(
    "The cluster's region. Default: `AWS_REGION`. Other commands that read the config use it if that is not set.",
  ),
  forwarder: z.enum(['lambda', 'pod', 'off']).optional().describe('Where the forwarder runs. Default: lambda.'),
  oidcProvider: like(/^[\w.-]+(\/[\w.-]+)*$/, 'oidc.eks.us-east-1.amazonaws.com/id/ABC123, without https://').describe(
    'For a forwarder pod: use IRSA with this issuer, without `https://`, instead of Pod Identity.',
  ),
  kubeconfigParameter: like(/^(\/[\w.-]+)+$|^[\w.-]+$/, '/lowtide/demo/kubeconfig').describe(
    'The SSM parameter that holds a kubeconfig. With it, no access entries are made.',
  ),
  kubeconfigKey: like(/^arn:[\w-]+:kms:[\w-]+:\d{12}:key\/[\w-]+$/, 'arn:aws:kms:REGION:ACCOUNT:key/ID').describe(
    "The ARN of that parameter's KMS key, if it is not the default `aws/ssm`.",
  ),
  subnets: ids('subnet').describe('Ids that put the functions in a VPC, as a list or with commas.'),
  securityGroups: ids('sg').describe('Their security groups there.'),
  alarmTopic: like(/^arn:[\w-]+:sns:[\w-]+:\d{12}:[\w-]+$/, 'arn:aws:sns:REGION:ACCOUNT:NAME').describe(
    'The ARN of an SNS topic to tell when an alarm starts and ends.',
  ),
  pendingAlarm: duration.optional().describe('How long a pod may be pending before the alarm. Default: 15m.'),
  logRetentionDays: z.coerce
    .number()
    .refine((days) => RETENTIONS.includes(days), `must be one of ${RETENTIONS.join(', ')}`)
    .optional()
    .describe('One of the periods that CloudWatch Logs offers. Default: 30.'),
  memorySize: z.coerce
    .number()
    .pipe(z.int().min(640).max(10_240))
    .optional()
    .describe('In MB, which also buys CPU. Default: 640, or 1769 if `maxNodes` is over 1,000, or 3008 if over 3,000.'),
  permissionsBoundary: like(
    /^arn:[\w-]+:iam::(\d{12}|aws):policy\/[\w+=,.@/-]+$/,
    'arn:aws:iam::ACCOUNT:policy/NAME',
  ).describe('The ARN of a policy to set as the permissions boundary of every role.'),
  tags: tags.optional().describe('Tags for the stack, its roles and its functions, as a mapping or `key=value,…`.'),
  launchTemplates: ids('lt').describe('For `choose`: the ids of the launch templates that groups may be made from.'),
  nodeRoles: z
    .union([z.string().transform((it) => it.split(',')), z.array(z.string())])
    .pipe(
      z
        .array(
          z
            .string()
            .regex(/^arn:[\w-]+:iam::\d{12}:role\/[\w+=,.@/-]+$/, 'write it like arn:aws:iam::ACCOUNT:role/NAME'),
        )
        .min(1),
    )
    .optional()
    .describe("For `choose`: the ARNs of those templates' node roles."),
  table: like(/^[\w.-]{3,255}$/, 'the name of a DynamoDB table').describe('Use this table instead of making one.'),
});

export type GivenParams = z.infer<typeof params>;

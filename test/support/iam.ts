/** A small IAM evaluator for the packaged roles. It shares no code with them, and throws on what it does not know. */

const ACCOUNT = '123456789012';

export const TABLE_ARN = `arn:aws:dynamodb:us-east-1:${ACCOUNT}:table/lowtide`;
export const BUS_ARN = `arn:aws:events:us-east-1:${ACCOUNT}:event-bus/default`;
export const QUEUE_ARN = `arn:aws:sqs:us-east-1:${ACCOUNT}:lowtide-dead-letters`;
export const groupArn = (name) =>
  `arn:aws:autoscaling:us-east-1:${ACCOUNT}:autoScalingGroup:8b1e6d52-7a90-4c3f-b2d4-6f5a0e9c1d37:autoScalingGroupName/${name}`;

const NAMES = {
  'AWS::Partition': 'aws',
  'AWS::Region': 'us-east-1',
  'AWS::AccountId': ACCOUNT,
  Table: 'lowtide',
  'DeadLetters.Arn': QUEUE_ARN,
};

function known(table, key) {
  if (!Object.hasOwn(table, key)) throw new Error(`The IAM evaluator does not know ${key}`);
  return table[key];
}

function resolved(value) {
  if (Array.isArray(value)) return value.map(resolved);
  if (typeof value !== 'object') return value;
  if (value.Ref) return known(NAMES, value.Ref);
  if (value['Fn::GetAtt']) return known(NAMES, value['Fn::GetAtt'].join('.'));
  if (value['Fn::Sub']) return value['Fn::Sub'].replace(/\$\{(.+?)\}/g, (_, name) => known(NAMES, name));
  return Object.fromEntries(Object.entries(value).map(([key, entry]) => [key, resolved(entry)]));
}

const list = (value) => (value === undefined ? [] : [value].flat());

function like(pattern, text, flags = '') {
  const escaped = pattern.replace(/[.+^${}()|[\]\\]/g, '\\$&');
  return new RegExp(`^${escaped.replaceAll('*', '.*').replaceAll('?', '.')}$`, flags).test(text);
}

const OPERATORS = {
  Null: (given, [absent]) => String(given.length === 0) === String(absent),
  Bool: (given, [wanted]) => given.some((value) => String(value) === String(wanted)),
  StringEquals: (given, wanted) => given.some((value) => wanted.includes(value)),
  ArnEquals: (given, wanted) => given.some((value) => wanted.includes(value)),
  StringLike: (given, wanted) => given.some((value) => wanted.some((pattern) => like(pattern, value))),
  // IAM lets a request without the key through. Here it fails, so that a test cannot pass by leaving the key out.
  'ForAllValues:StringEquals': (given, wanted) => given.length > 0 && given.every((value) => wanted.includes(value)),
};

function applies({ Sid, Effect, Action, Resource, Condition = {}, ...unknown }, { action, resource, context }) {
  for (const key of Object.keys(unknown)) known({}, key);
  const given = (key) => list(Object.entries(context).find(([name]) => name.toLowerCase() === key.toLowerCase())?.[1]);
  return (
    list(Action).some((pattern) => like(pattern, action, 'i')) &&
    list(Resource).some((pattern) => like(pattern, resource)) &&
    Object.entries(Condition).every(([operator, tests]) =>
      Object.entries(tests).every(([key, wanted]) => known(OPERATORS, operator)(given(key), list(wanted))),
    )
  );
}

/** The role that the template gives a function. A call that takes no resource has the resource `*`. */
export function roleOf(template, name) {
  const { Role } = known(template.Resources, `${name[0].toUpperCase()}${name.slice(1)}LambdaFunction`).Properties;
  const { Policies, ManagedPolicyArns } = known(template.Resources, /(\w+)\.Arn/.exec(Role['Fn::Sub'])[1]).Properties;
  for (const policy of ManagedPolicyArns ?? []) known({}, policy);
  return policyOf(Policies.flatMap(({ PolicyDocument }) => PolicyDocument.Statement));
}

export function policyOf(written) {
  const statements = resolved(written);
  return {
    statements,
    allows({ action, resource = '*', context = {} }) {
      const effects = statements.filter((it) => applies(it, { action, resource, context })).map((it) => it.Effect);
      return effects.includes('Allow') && !effects.includes('Deny');
    },
  };
}

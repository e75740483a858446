import type { GivenParams } from '../../core/config/params.ts';

/** Building blocks for the parts of the template that depend on the config or the params. */

export type Value = string | { readonly [intrinsic: string]: unknown };

export interface Fragment {
  readonly Conditions?: Record<string, object>;
  readonly Resources?: Record<string, object>;
  readonly Outputs?: Record<string, { Description: string; Value: Value }>;
}

export interface Statement {
  readonly Effect: 'Allow' | 'Deny';
  readonly Action: readonly string[];
  readonly Resource: Value | readonly Value[];
  readonly Condition?: Record<string, Record<string, Value | readonly Value[]>>;
}

const statement =
  (Effect: Statement['Effect']) =>
  (Action: Statement['Action'], Resource: Statement['Resource'], Condition?: Statement['Condition']): Statement => ({
    Effect,
    Action,
    Resource,
    ...(Condition && { Condition }),
  });

export const allow = statement('Allow');
export const deny = statement('Deny');

export const ref = (name: string): Value => ({ Ref: name });
export const attribute = (resource: string, name: string): Value => ({ 'Fn::GetAtt': [resource, name] });

/** A `Fn::Sub` in which `{Name}` stands for a resource or a pseudo parameter. */
export const sub = (text: string): Value => ({ 'Fn::Sub': text.replace(/\{[\w:]+\}/g, '$$$&') });

/** An ARN in the stack's own account and region. */
export const arn = (service: string, resource: string): Value =>
  sub(`arn:{AWS::Partition}:${service}:{AWS::Region}:{AWS::AccountId}:${resource}`);

export const policy = (statements: readonly object[]) => ({ Version: '2012-10-17', Statement: statements });

export const role = (
  trust: object,
  statements: readonly Statement[],
  { permissionsBoundary, tags }: GivenParams,
): object => ({
  Type: 'AWS::IAM::Role',
  Properties: {
    AssumeRolePolicyDocument: policy([{ Effect: 'Allow', ...trust }]),
    Policies: [{ PolicyName: 'lowtide', PolicyDocument: policy(statements) }],
    ...(permissionsBoundary && { PermissionsBoundary: permissionsBoundary }),
    // Also here, because a template that is deployed by other means has no stack tags to inherit.
    ...(tags && { Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })) }),
  },
});

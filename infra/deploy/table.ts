import { arn, type Fragment, ref, type Value } from './cloudformation.ts';
import type { Params } from './params.ts';

export const tableName = ({ table }: Params): Value => table ?? ref('Table');

export const tableArn = ({ table }: Params): Value => arn('dynamodb', `table/${table ?? '{Table}'}`);

/** CloudFormation names it, so that the table kept from a removed stack does not block the next deploy. */
const TABLE = {
  Type: 'AWS::DynamoDB::Table',
  // A first deploy that rolls back has nothing worth keeping.
  DeletionPolicy: 'RetainExceptOnCreate',
  UpdateReplacePolicy: 'Retain',
  Properties: {
    BillingMode: 'PAY_PER_REQUEST',
    AttributeDefinitions: [
      { AttributeName: 'pk', AttributeType: 'S' },
      { AttributeName: 'sk', AttributeType: 'S' },
    ],
    KeySchema: [
      { AttributeName: 'pk', KeyType: 'HASH' },
      { AttributeName: 'sk', KeyType: 'RANGE' },
    ],
    TimeToLiveSpecification: { AttributeName: 'expiresAt', Enabled: true },
  },
};

export const table = (params: Params): Fragment => ({
  Resources: params.table ? {} : { Table: TABLE },
  Outputs: { TableName: { Description: 'For --table or LOWTIDE_TABLE', Value: tableName(params) } },
});

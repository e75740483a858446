import { setTimeout as sleep } from 'node:timers/promises';
import {
  BatchWriteCommand,
  DeleteCommand,
  GetCommand,
  PutCommand,
  paginateQuery,
  type QueryCommandInput,
} from '@aws-sdk/lib-dynamodb';
import { chunk, mapAsync } from 'es-toolkit';
import { DAY, SECOND } from '../../../core/model/duration.ts';
import type { Decision, Store } from '../../../core/ports.ts';
import type { InboxItem } from '../../../core/stored/inbox.ts';
import { InputError } from '../../../core/support/errors.ts';
import { acquireLease } from './lease.ts';
import { HEAD, loadState } from './state-items.ts';
import { checkVersion, conditionally, ITEM_VERSION, isNamed, type Table } from './table.ts';

const KEEP_DECISIONS_FOR = 30 * DAY;

const inboxKey = ({ kind, id }: Pick<InboxItem, 'kind' | 'id'>) => ({ pk: 'inbox', sk: `${kind}#${id}` });

/** The Store port. docs/architecture.md describes the items. */
export function dynamoStore(table: Table): Store {
  const { client, TableName } = table;

  const explainMissing = (error: unknown): never => {
    if (!isNamed(error, 'ResourceNotFoundException')) throw error;
    throw new InputError(
      `The DynamoDB table ${TableName} does not exist. Check its name and the region, or run with --create-table.`,
    );
  };

  async function query<T>(input: Omit<QueryCommandInput, 'TableName'>, limit = Infinity): Promise<T[]> {
    const found: T[] = [];
    try {
      for await (const { Items = [] } of paginateQuery({ client }, { TableName, ConsistentRead: true, ...input })) {
        for (const { pk, sk, version, expiresAt, ...item } of Items) {
          checkVersion(table, version);
          found.push(item as T);
        }
        if (found.length >= limit) break;
      }
    } catch (error) {
      explainMissing(error);
    }
    return found.slice(0, limit);
  }

  async function writeBatch(items: object[]): Promise<void> {
    let RequestItems: ConstructorParameters<typeof BatchWriteCommand>[0]['RequestItems'] = {
      [TableName]: items.map((Item) => ({ PutRequest: { Item } })),
    };
    for (let wait = 50; RequestItems?.[TableName]?.length; wait *= 2) {
      if (wait > 3000) throw new Error(`DynamoDB keeps throttling writes to ${TableName}`);
      if (wait > 50) await sleep(wait);
      RequestItems = (await client.send(new BatchWriteCommand({ RequestItems }))).UnprocessedItems;
    }
  }

  return {
    acquire: (owner, now, until, wake) => acquireLease(table, owner, now, until, wake).catch(explainMissing),

    async readState() {
      for (let attempt = 0; attempt < 3; attempt++) {
        const { Item = {} } = await client
          .send(new GetCommand({ TableName, Key: HEAD, ConsistentRead: true }))
          .catch(explainMissing);
        const state = await loadState(table, Item);
        if (state) return state;
      }
      throw new Error(`The state in ${TableName} keeps changing while it is read`);
    },

    async record(decisions) {
      // DynamoDB refuses a whole batch that names one key twice.
      const latest = new Map(decisions.map((decision) => [decision.id, decision]));
      const items = Array.from(latest.values(), (decision) => ({
        ...decision,
        pk: 'decision',
        sk: decision.id,
        version: ITEM_VERSION,
        expiresAt: Math.ceil((decision.at + KEEP_DECISIONS_FOR) / SECOND),
      }));
      await mapAsync(chunk(items, 25), writeBatch, { concurrency: 4 });
    },

    history: ({ since, limit, pool }) =>
      query<Decision>(
        {
          KeyConditionExpression: 'pk = :pk AND sk >= :since',
          ExpressionAttributeValues: {
            ':pk': 'decision',
            ':since': new Date(since).toISOString(),
            ...(pool && { ':pool': pool }),
          },
          ...(pool && { FilterExpression: '#pool = :pool', ExpressionAttributeNames: { '#pool': 'pool' } }),
          ScanIndexForward: false,
          Limit: Math.max(limit, pool ? 500 : 1),
        },
        limit,
      ),

    inbox: () =>
      query<InboxItem>({ KeyConditionExpression: 'pk = :pk', ExpressionAttributeValues: { ':pk': 'inbox' } }),

    async post(item, options) {
      const expiresAt = item.until === undefined ? undefined : Math.ceil(item.until / SECOND);
      const unlessCurrent = options?.keepCurrent && {
        // Its own time is accepted in case the SDK retried a success.
        ConditionExpression: 'attribute_not_exists(pk) OR #until <= :now OR createdAt = :now',
        ExpressionAttributeNames: { '#until': 'until' },
        ExpressionAttributeValues: { ':now': item.createdAt },
      };
      const Item = { ...item, ...inboxKey(item), version: ITEM_VERSION, expiresAt };
      return Boolean(
        await conditionally(client.send(new PutCommand({ TableName, Item, ...unlessCurrent }))).catch(explainMissing),
      );
    },

    async retract(item) {
      await client.send(new DeleteCommand({ TableName, Key: inboxKey(item) })).catch(explainMissing);
    },
  };
}

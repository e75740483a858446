import { join } from 'node:path';
import { uniq } from 'es-toolkit';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { HOUR } from '../../core/model/duration.ts';
import { AwsError } from '../../infra/adapters/aws/api.ts';
import { startAws } from '../support/aws-server.ts';
import { lowtide, scratch } from '../support/cli.ts';
import { SERVERLESS_ENV } from '../support/template.ts';

let aws;
beforeEach(async () => {
  aws = await startAws();
  aws.intercept = ({ operation, caller }) => {
    if (operation === 'GetCallerIdentity') return { Account: `account-of-${caller}`, Arn: 'arn:someone' };
    if (operation === 'DescribeStacks') return { Stacks: [{ StackName: 'lowtide-demo' }] };
    if (operation !== 'AssumeRole') throw new AwsError(operation, 'AccessDenied', 'No.');
    return {
      Credentials: {
        AccessKeyId: 'assumed',
        SecretAccessKey: 's',
        SessionToken: 't',
        Expiration: new Date(Date.now() + HOUR),
      },
    };
  };
});
afterEach(() => aws.stop());

const PROFILES = [
  ...['default', 'profile a', 'profile b'].map(
    (name) => `[${name}]\naws_access_key_id=${name.split(' ').at(-1)}\naws_secret_access_key=s`,
  ),
  '[profile mfa]\nrole_arn=arn:aws:iam::1:role/r\nsource_profile=a\nmfa_serial=arn:aws:iam::1:mfa/me',
];

function remove(env, input = '') {
  const cwd = scratch({ 'lowtide.yaml': { cluster: 'demo' }, profiles: PROFILES.join('\n') });
  const noKeys = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };
  const account = { AWS_ENDPOINT_URL: aws.url, AWS_CONFIG_FILE: join(cwd, 'profiles') };
  return lowtide(['remove'], { cwd, input, env: { ...SERVERLESS_ENV, ...noKeys, ...account, ...env } });
}

/** Who called, once Serverless has made its first call too. */
function callers() {
  const calls = aws.calls.filter(({ operation }) => operation !== 'AssumeRole');
  expect(calls.length).toBeGreaterThan(2);
  return uniq(calls.map(({ caller }) => caller));
}

test.each([
  [{ AWS_DEFAULT_PROFILE: 'a' }, 'a'],
  [{ AWS_PROFILE: 'a', AWS_DEMO_PROFILE: 'b' }, 'a'],
  [{ AWS_DEMO_ACCESS_KEY_ID: 'b', AWS_DEMO_SECRET_ACCESS_KEY: 's' }, 'default'],
])('with %o, remove and Serverless reach one account, and name it', async (env, profile) => {
  expect((await remove(env)).stdout).toContain(`AWS account account-of-${profile} in us-east-1`);
  expect(callers()).toEqual([profile]);
});

test('a profile with MFA asks for one code', async () => {
  await remove({ AWS_PROFILE: 'mfa' }, '123456\n');
  expect(aws.callsOf('AssumeRole').map(({ input }) => String(input.TokenCode))).toEqual(['123456']);
  expect(callers()).toEqual(['assumed']);
});

test('with no code, nothing is called', async () => {
  expect(await remove({ AWS_PROFILE: 'mfa' })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('needs an MFA code'),
  });
  expect(aws.calls).toEqual([]);
});

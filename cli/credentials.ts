import { omitBy, once } from 'es-toolkit';
import { InputError } from '../core/support/errors.ts';
import type { Credentials } from '../infra/adapters/aws/client-settings.ts';
import { ask } from './output.ts';

async function askForCode(device: string): Promise<string> {
  const code = await ask(`MFA code for ${device}: `);
  if (!code) throw new InputError(`The AWS profile needs an MFA code for ${device}, and none was given.`);
  return code;
}

const provider = once(async () => {
  const { defaultProvider } = await import('@aws-sdk/credential-provider-node');
  const { AWS_PROFILE, AWS_DEFAULT_PROFILE, AWS_ACCESS_KEY_ID } = process.env;
  // The AWS CLI honours the older variable, after keys in the environment. The SDK does not know it.
  const profile = AWS_PROFILE || (AWS_ACCESS_KEY_ID ? undefined : AWS_DEFAULT_PROFILE);
  return defaultProvider({ profile, mfaCodeProvider: askForCode });
});

/** The one identity of this process. It is resolved when first needed, and again only when it expires. */
export const credentials: Credentials = async (request) => (await provider())(request);

/** Serverless has more ways to choose an identity than the SDK, so it is left none but ours. */
export async function serverlessEnvironment(): Promise<NodeJS.ProcessEnv> {
  const { accessKeyId, secretAccessKey, sessionToken } = await credentials();
  return {
    ...omitBy(process.env, (_, name) => /^AWS_(.+_)?(PROFILE|ACCESS_KEY_ID|SECRET_ACCESS_KEY)$/.test(String(name))),
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    AWS_SESSION_TOKEN: sessionToken,
  };
}

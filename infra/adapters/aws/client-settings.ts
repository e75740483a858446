import type { defaultProvider } from '@aws-sdk/credential-provider-node';
import { KeepAliveAgent } from '../keep-alive.ts';

/** The SDK has no timeouts of its own, and only warns about this one unless it is told to throw. */
const TIMEOUTS = { connectionTimeout: 3000, requestTimeout: 8000, socketTimeout: 8000, throwOnRequestTimeout: true };

/** For calls that do no harm if they arrive twice. The SDK repeats them after a reset, a timeout or throttling. */
export const CLIENT_SETTINGS = {
  maxAttempts: 4,
  requestHandler: { ...TIMEOUTS, httpsAgent: new KeepAliveAgent(50) },
};

/** For the others. A reset on a used connection does not tell whether the call arrived, so each gets a new one. */
export const SINGLE_USE_SETTINGS = {
  maxAttempts: 1,
  requestHandler: { ...TIMEOUTS, httpAgent: { keepAlive: false }, httpsAgent: { keepAlive: false } },
};

export type Credentials = ReturnType<typeof defaultProvider>;

/** Gives every client that is made from here on one identity. Otherwise each would look for its own. */
export function useCredentials(credentials: Credentials): void {
  for (const settings of [CLIENT_SETTINGS, SINGLE_USE_SETTINGS]) Object.assign(settings, { credentials });
}

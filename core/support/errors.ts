/** The user can fix this. Its message names the place and the cause, and is shown without a stack trace. */
export class InputError extends Error {
  override name = 'InputError';
}

/** Another pass took over, so this one must not write again. */
export class LeaseLostError extends Error {
  override name = 'LeaseLostError';
}

/** The world has moved on since the decision, and nothing irreversible was done. The next pass decides afresh. */
export class StaleDecision extends Error {}

/** The service turned the request away unread, so it is safe to make again later. */
export class ThrottledError extends Error {
  override name = 'ThrottledError';
}

/** The service will not do this until someone changes something. Nothing was done. */
export class RefusedError extends Error {
  override name = 'RefusedError';
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

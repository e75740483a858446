import { setMaxListeners } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { pipeline, type Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TLSSocket } from 'node:tls';
import { createGunzip } from 'node:zlib';
import { backoffAfter } from '../../../core/support/backoff.ts';
import { messageOf } from '../../../core/support/errors.ts';
import { KeepAliveAgent } from '../keep-alive.ts';
import { CutShortError, KubeError } from './api.ts';
import type { Connection } from './connection.ts';
import { parseReply } from './page.ts';
import { Patience } from './patience.ts';

const READ_TIMEOUT = 30_000;
const WRITE_TIMEOUT = 8_000;
const ATTEMPTS = 4;
const OUT_OF_TIME = 'out of time';
const LONGEST_PAUSE = 3000;
/** A throttled request goes on trying until it has paused for this long in all. */
const SIT_OUT_THROTTLING = 8000;

/** More requests than this wait their turn. Lambda allows 1,024 descriptors, and the API server has other clients. */
const agent = new KeepAliveAgent(64);

/** A write must be conditional or idempotent: it is repeated if a used connection turns out to be dead. */
export interface Request {
  readonly method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly body?: object;
}

interface Status {
  message?: string;
  details?: { causes?: { reason?: string }[] };
}

/** How far a request got before it failed. */
interface Passage {
  socket?: TLSSocket;
  reused?: boolean;
  replied?: boolean;
}

/** Nothing is written to a socket before the server's certificate has been accepted. */
const neverSent = ({ socket }: Passage) => !socket?.authorized;

const foundDead = ({ reused, replied }: Passage, error: unknown) =>
  reused === true && !replied && /^(ECONNRESET|EPIPE|ETIMEDOUT)$/.test((error as NodeJS.ErrnoException).code ?? '');

/** With jitter, so that requests which were turned away together do not come back together. */
function pauseAfter(attempt: number, retryAfter: string | undefined): number {
  return (
    (Math.min(Number(retryAfter) * 1000, LONGEST_PAUSE) ||
      backoffAfter(attempt + 1, { first: 100, longest: LONGEST_PAUSE })) *
    (1 + Math.random() / 2)
  );
}

const labelOf = ({ method, path }: Request) => `Kubernetes ${method} ${path.split('?')[0]}`;

function bodyOf(response: IncomingMessage): Readable {
  if (response.headers['content-encoding'] !== 'gzip') return response;
  return pipeline(response, createGunzip({ chunkSize: 1 << 16 }), () => undefined);
}

async function failureOf(call: Request, response: IncomingMessage): Promise<KubeError> {
  const reply = await text(bodyOf(response));
  const status = parseReply<Status>(reply) ?? { message: reply.slice(0, 200).trim() };
  const byBudget =
    status.details?.causes?.some(({ reason }) => reason === 'DisruptionBudget') === true ||
    /disruption ?budget/i.test(status.message ?? '');
  const message = `${labelOf(call)}: ${response.statusCode} ${status.message ?? response.statusMessage}`;
  return new KubeError(response.statusCode ?? 0, message, byBudget);
}

/** Not `AbortSignal.timeout` and `any`: Node 20 holds those weakly, and collects them under a long watch. */
function timeLimit(timeout: number, outer: AbortSignal | undefined) {
  const controller = new AbortController();
  const abort = () => controller.abort();
  const timer = setTimeout(abort, timeout).unref();
  if (outer?.aborted) abort();
  outer?.addEventListener('abort', abort);
  const clear = () => {
    clearTimeout(timer);
    outer?.removeEventListener('abort', abort);
  };
  return { signal: controller.signal, clear };
}

/** HTTPS to an API server: verified, timed, and retried with back-off where that is safe. */
export class Transport {
  private readonly connection: Connection;
  private readonly signal?: AbortSignal;
  private readonly patience?: Patience;
  private underWay = 0;

  constructor(connection: Connection, signal?: AbortSignal, patience?: Patience) {
    this.connection = connection;
    this.signal = signal;
    this.patience = patience;
    if (signal) setMaxListeners(0, signal);
  }

  /** Lends `read` a transport that gives up early. None of its requests outlives it. */
  async optionally<T>(read: (transport: Transport) => Promise<T>): Promise<T> {
    const patience = new Patience(() => this.underWay > 0);
    const outOfTime = () => patience.end(OUT_OF_TIME);
    if (this.signal?.aborted) outOfTime();
    this.signal?.addEventListener('abort', outOfTime);
    try {
      return await read(new Transport(this.connection, patience.signal, patience));
    } finally {
      this.signal?.removeEventListener('abort', outOfTime);
      patience.end();
    }
  }

  json<T>(call: Request): Promise<T> {
    return this.attempt(call, call.method === 'GET' ? READ_TIMEOUT : WRITE_TIMEOUT, async (body) => {
      const reply = parseReply<T>(await text(body));
      if (reply === undefined) throw new CutShortError();
      return reply;
    });
  }

  /** A whole reply, unparsed. `onStart` gets its first bytes while the rest is still on its way. */
  chunks(path: string, onStart: (start: Buffer) => void): Promise<Buffer[]> {
    return this.attempt({ method: 'GET', path }, READ_TIMEOUT, async (body) => {
      const chunks: Buffer[] = [];
      for await (const chunk of body) {
        this.patience?.progress();
        if (chunks.push(chunk) === 1) onStart(chunk);
      }
      return chunks;
    });
  }

  /** The open body of a watch, which is cut off after `timeout`. */
  stream(call: Request, timeout: number): Promise<Readable> {
    return this.attempt(call, timeout, async (body) => body);
  }

  private async attempt<T>(call: Request, timeout: number, read: (body: Readable) => Promise<T>): Promise<T> {
    this.underWay++;
    try {
      return await this.withRetries(call, timeout, read);
    } finally {
      this.underWay--;
    }
  }

  private async withRetries<T>(call: Request, timeout: number, read: (body: Readable) => Promise<T>): Promise<T> {
    let renew = false;
    let paused = 0;
    for (let attempt = 1; ; attempt++) {
      let retryAfter: string | undefined;
      const passage: Passage = {};
      const limit = timeLimit(timeout, this.signal);
      try {
        const response = await this.send(call, renew, limit.signal, passage);
        passage.replied = true;
        response.once('close', limit.clear);
        if ((response.statusCode ?? 0) < 300) return await read(bodyOf(response));
        retryAfter = response.headers['retry-after'];
        throw await failureOf(call, response);
      } catch (error) {
        limit.clear();
        const answered = error instanceof KubeError;
        renew = answered && error.status === 401;
        const dead = foundDead(passage, error);
        // Whatever killed this connection has probably killed the other idle ones.
        if (dead) agent.dropIdle();
        const throttled = answered && error.status === 429 && !error.byBudget;
        const turnedAway = throttled || (renew && attempt === 1);
        const passing = answered ? error.status >= 500 : !/certificate/i.test(messageOf(error));
        const repeatable = call.method === 'GET' || dead || neverSent(passage);
        const triesLeft = attempt < ATTEMPTS || (throttled && paused < SIT_OUT_THROTTLING);
        if (triesLeft && !this.signal?.aborted && (turnedAway || (passing && repeatable))) {
          const pause = dead ? 0 : pauseAfter(attempt, retryAfter);
          paused += pause;
          if (await sleep(pause, true, { signal: this.signal }).catch(() => false)) continue;
        }
        if (answered) throw error;
        const stopped = this.patience?.signal.reason ?? OUT_OF_TIME;
        const cause = this.signal?.aborted ? stopped : limit.signal.aborted ? 'timed out' : messageOf(error);
        throw new Error(`${labelOf(call)} at ${this.connection.server}: ${cause}`);
      }
    }
  }

  private async send(
    { method, path, body }: Request,
    renew: boolean,
    signal: AbortSignal,
    passage: Passage,
  ): Promise<IncomingMessage> {
    const { authorization, ...tls } = await this.connection.credentials(renew);
    const payload = body && JSON.stringify(body);
    const headers = {
      accept: 'application/json',
      'accept-encoding': 'gzip',
      // The API server takes its field manager's name from this.
      'user-agent': 'lowtide',
      ...(authorization && { authorization }),
      ...(payload && {
        'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
        'content-length': Buffer.byteLength(payload),
      }),
    };
    const url = this.connection.server.replace(/\/$/, '') + path;
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      // Node tells a request that waits for a socket of its abort only when it gets one.
      signal.addEventListener('abort', () => reject(signal.reason));
      // Stated outright, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn it off.
      request(url, { ...tls, method, headers, agent, signal, rejectUnauthorized: true }, resolve)
        .on('socket', (socket) => {
          passage.socket = socket as TLSSocket;
          passage.reused = passage.socket.authorized;
        })
        .on('error', reject)
        .end(payload);
    });
  }
}

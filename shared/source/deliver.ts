import { once } from 'node:events';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../api/errors.ts';
import type { EventMessage } from './message.ts';

export type Verdict = 'delivered' | 'retry' | 'drop';

export interface DeliveryPolicy {
  /** One wait for each retry. */
  waitsMs: number[];
  /** For each attempt. */
  timeoutMs?: number | undefined;
  judge(status: number, body: string): Verdict;
}

export interface DeliveryOptions {
  signal: AbortSignal;
  onRetry?(problem: string, waitMs: number): void;
}

const RETRIED_BY_SOURCES = [404, 413, 425, 429, 502, 503, 504];

/** How an ApiServerSource or a PingSource sends. */
export const SOURCE_POLICY: DeliveryPolicy = {
  waitsMs: [100, 200, 400, 800, 1600],
  judge(status): Verdict {
    if (status >= 200 && status < 300) return 'delivered';
    return RETRIED_BY_SOURCES.includes(status) ? 'retry' : 'drop';
  },
};

/** Posts the event, under the same id each time, until it is taken. Rejects with the last problem if it never is. */
export async function deliver(
  url: string,
  message: EventMessage,
  policy: DeliveryPolicy,
  { signal, onRetry }: DeliveryOptions,
): Promise<void> {
  for (let attempt = 0; ; attempt++) {
    const { verdict, problem } = await post(url, message, policy.timeoutMs, signal).then(
      ({ status, body }) => ({ verdict: policy.judge(status, body), problem: describe(status, body) }),
      (error) => ({ verdict: 'retry', problem: messageOf(error) }),
    );
    if (verdict === 'delivered') return;
    signal.throwIfAborted();
    const waitMs = policy.waitsMs[attempt];
    if (verdict === 'drop' || waitMs === undefined) throw new Error(problem);
    onRetry?.(problem, waitMs);
    await sleep(waitMs, undefined, { signal });
  }
}

/** One attempt. Only a failure to get an answer rejects. */
export async function post(
  url: string,
  { headers, body }: EventMessage,
  timeoutMs: number | undefined,
  signal: AbortSignal,
): Promise<{ status: number; body: string }> {
  const request = (url.startsWith('https:') ? httpsRequest : httpRequest)(url, { method: 'POST', headers, signal });
  const timer = timeoutMs && setTimeout(() => request.destroy(new Error(`no answer in ${timeoutMs} ms`)), timeoutMs);
  try {
    // An error after the answer has begun also ends the reading of its body, which reports it.
    request.on('error', () => {}).end(body);
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    return { status: response.statusCode ?? 0, body: await text(response) };
  } finally {
    clearTimeout(timer);
  }
}

function describe(status: number, body: string): string {
  const gist = body.replace(/\s+/g, ' ').trim().slice(0, 300);
  return gist ? `answered ${status}: ${gist}` : `answered ${status}`;
}

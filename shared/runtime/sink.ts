import http from 'node:http';
import https from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { CloudEvent, HTTP } from 'cloudevents';
import { messageOf } from '../api/errors.ts';
import type { Config } from './config.ts';
import type { Observer } from './observer.ts';
import { bearerFrom } from './token-file.ts';

/** Posts an event to this instance's own Trigger. */
export type Sink = (type: string, data: object) => Promise<void>;

const RETRY_DELAYS_MS = [100, 400, 1600];
/** Events that may go out at once after a quiet spell. */
const BURST = 10;

export function sinkCredentials({ sinkTokenFile }: Config): { authorization?: string } {
  return bearerFrom(sinkTokenFile, 'ZEROLOOP_SINK_TOKEN_FILE');
}

/** Paced across the whole process, since a Broker accepts all that it is given and delivers it all at once. */
export function createSink(url: string, config: Config, observer?: Observer): Sink {
  const { instance, fanOutPerSecond, deadlineMs } = config;
  const transport = /^https/i.test(url) ? https : http;
  const agent = new transport.Agent({ keepAlive: true });
  const intervalMs = 1000 / fanOutPerSecond;
  let nextTurn = Number.NEGATIVE_INFINITY;

  async function waitForTurn(): Promise<void> {
    const now = performance.now();
    nextTurn = Math.max(nextTurn + intervalMs, now - (BURST - 1) * intervalMs);
    if (nextTurn > now) await sleep(nextTurn - now);
  }

  function post(headers: http.OutgoingHttpHeaders, body: unknown): Promise<number> {
    return new Promise((resolve, reject) => {
      const request = transport.request(
        url,
        { method: 'POST', agent, headers, timeout: deadlineMs / 8 },
        (response) => {
          response.resume();
          resolve(response.statusCode ?? 0);
        },
      );
      request.on('timeout', () => request.destroy(new Error('no answer in time')));
      request.on('error', reject).end(body);
    });
  }

  return async (type, data) => {
    // Both as an extension, which any Broker keeps, and as a header, which a Broker that traces continues.
    const traceContext = observer?.current();
    const attributes = {
      ...traceContext,
      type,
      source: `zeroloop/${instance}`,
      function: instance,
      datacontenttype: 'application/json',
    };
    const { headers, body } = HTTP.binary(new CloudEvent({ ...attributes, data }, false));
    await waitForTurn();
    for (let attempt = 0; ; attempt++) {
      const answer = await post({ ...headers, ...traceContext, ...sinkCredentials(config) }, body).catch(messageOf);
      if (typeof answer === 'number' && answer < 300) return;
      const mayPass = typeof answer === 'string' || answer >= 500 || answer === 404 || answer === 429;
      const delay = mayPass ? RETRY_DELAYS_MS[attempt] : undefined;
      if (delay === undefined) throw new Error(`K_SINK did not take an event: ${answer}`);
      await sleep(delay);
    }
  };
}

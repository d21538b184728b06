// The program of the Job in install-job.ts: reconciles what existed before an install, or changed during an upgrade.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import * as z from 'zod/mini';
import type { Api } from '../../shared/api/api.ts';
import { createApi } from '../../shared/api/client.ts';
import { httpCluster } from '../../shared/api/cluster.ts';
import { messageOf } from '../../shared/api/errors.ts';
import { defineKind, type ObjectKey } from '../../shared/api/kind.ts';
import { connect } from '../../shared/connection/index.ts';
import { bearerFrom } from '../../shared/runtime/token-file.ts';
import { type DeliveryPolicy, deliver } from '../../shared/source/deliver.ts';
import { toMessage } from '../../shared/source/message.ts';
import { parseDuration } from '../../shared/time/duration.ts';
import { DEFAULT_NAMESPACE, SHARED_NAME } from './manifest.ts';
import { ANSWER_TIMEOUT_SECONDS } from './trigger.ts';

const schema = z.object({
  status: z.optional(
    z.object({
      observedGeneration: z.optional(z.number()),
      conditions: z.optional(z.array(z.object({ type: z.string(), status: z.string() }))),
    }),
  ),
});
const common = { namespaced: true, schema };
const Service = defineKind({ apiVersion: 'serving.knative.dev/v1', kind: 'Service', plural: 'services', ...common });
const Trigger = defineKind({ apiVersion: 'eventing.knative.dev/v1', kind: 'Trigger', plural: 'triggers', ...common });
const Source = defineKind({
  apiVersion: 'sources.knative.dev/v1',
  kind: 'ApiServerSource',
  plural: 'apiserversources',
  ...common,
});

const POLL_MS = 1000;

/** Outlasts the Job's deadline. The waits grow, so that a function that keeps failing can still sleep. */
const UNTIL_ANSWERED: DeliveryPolicy = {
  waitsMs: Array.from({ length: 30 }, (_, retry) => Math.min(250 * 2 ** retry, 300_000)),
  timeoutMs: (ANSWER_TIMEOUT_SECONDS + 50) * 1000,
  // While a route is being set up, the ingress may answer anything.
  judge: (status) => (status >= 200 && status < 300 ? 'delivered' : 'retry'),
};

async function main(): Promise<void> {
  const { name, url, waitMs, relayed, tokenFile } = readArguments();
  const log = (level: string, message: string): void =>
    console.log(JSON.stringify({ time: new Date(), level, function: name, message }));

  const connection = connect();
  const key = { name, namespace: connection.namespace ?? DEFAULT_NAMESPACE };
  const api = createApi({ cluster: httpCluster(connection) });
  let obstacle: string | undefined = 'the API server has not answered';
  const giveUpAt = Date.now() + waitMs;
  while (obstacle && Date.now() < giveUpAt) {
    const lateness: Promise<string> = sleep(giveUpAt - Date.now(), obstacle, { ref: false });
    const found: string | undefined = await Promise.race([findObstacle(api, key, relayed).catch(messageOf), lateness]);
    if (found && found !== obstacle) log('info', `waiting: ${found}`);
    obstacle = found;
    if (obstacle) await sleep(POLL_MS);
  }
  if (obstacle) log('warn', `sweeping although ${obstacle}; what this misses waits for the periodic sweep`);

  const { headers, body } = toMessage({ type: 'dev.zeroloop.sweep', source: 'zeroloop/install' }, '');
  const message = {
    body,
    // Read at each attempt, as the retries may outlast a token.
    get headers(): Record<string, string> {
      return { ...headers, ...bearerFrom(tokenFile, '--token-file') };
    },
  };
  await deliver(url, message, UNTIL_ANSWERED, {
    signal: new AbortController().signal,
    onRetry: (problem, ms) => log('info', `trying again in ${ms / 1000} s: ${problem}`),
  });
  log('info', 'swept');
}

/**
 * Until the Service is Ready the old revision would sweep; until the Trigger is, the Broker drops the sweep's fan-out;
 * and until the source is, a change made after the sweep goes unseen. A relay needs no wait, as it asks for a
 * sweep of its own once it has listed.
 */
async function findObstacle(api: Api, key: ObjectKey, relayed: boolean): Promise<string | undefined> {
  for (const [kind, name] of [
    [Service, key.name],
    [Trigger, key.name],
    [Source, SHARED_NAME],
  ] as const) {
    if (relayed && kind === Source) continue;
    const object = await api.get(kind, { ...key, name });
    // It was applied with the other two. If it is absent by now, the install does without it.
    if (!object && kind === Source) continue;
    const isCurrent = object?.status?.observedGeneration === object?.metadata.generation;
    const isReady = object?.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
    if (!isCurrent || !isReady) return `${kind.kind} ${name} is not Ready`;
  }
  return undefined;
}

function readArguments(): {
  name: string;
  url: string;
  waitMs: number;
  relayed: boolean;
  tokenFile: string | undefined;
} {
  const text = { type: 'string' } as const;
  const options = { function: text, url: text, wait: text, 'token-file': text, relayed: { type: 'boolean' } } as const;
  const { function: name, url, wait = '5m', relayed = false, 'token-file': tokenFile } = parseArgs({ options }).values;
  const waitMs = parseDuration(wait);
  if (!name) throw new Error('--function must name the function');
  if (!url || !/^https?:/.test(url) || !URL.canParse(url)) throw new Error("--url must be the Service's HTTP address");
  if (!waitMs || waitMs < 0 || waitMs > 3_600_000) throw new Error('--wait must be a duration up to 1h, such as 5m');
  bearerFrom(tokenFile, '--token-file');
  return { name, url, waitMs, relayed, tokenFile };
}

// The first process of a container gets no default handler.
process.on('SIGTERM', () => process.exit(143));
main().then(
  () => process.exit(0),
  (error) => {
    console.error(`install-sweep: ${messageOf(error)}`);
    process.exit(1);
  },
);

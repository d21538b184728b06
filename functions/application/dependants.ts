// Lets an Application that becomes `running` wake those that wait for it, which would otherwise only poll.
//
// Whoever waits labels its own tracker, so that one selector finds them all. Changing that label's value wakes its owner.
import { createHash } from 'node:crypto';
import { type Context, eachAtOnce, type KubeObject, messageOf, type ObjectKey } from 'zeroloop';
import { ResourceTracker } from './kinds.ts';

const PREFIX = 'zeroloop.dev/awaits-';
const WAITING = 'waiting';
const CALLED = 'running';

/** Labels the tracker for exactly the `awaited` Applications. */
export async function noteAwaited(tracker: KubeObject, awaited: ObjectKey[], { api }: Context): Promise<void> {
  const labels = Object.fromEntries([
    ...labelsOn(tracker).map(([key]) => [key, null]),
    ...awaited.map((key) => [labelFor(key), WAITING]),
  ]);
  if (Object.keys(labels).length > 0) await api.patch(ResourceTracker, tracker, { metadata: { labels } });
}

/** It never fails, as their polls make up for a call that is lost. */
export async function callDependants(app: KubeObject, { api, warn }: Context): Promise<void> {
  const label = labelFor(app.metadata);
  const complain = (error: unknown): void => warn(`an Application that waits for it may be late: ${messageOf(error)}`);
  const trackers = await api.list(ResourceTracker, { labels: { [label]: WAITING } }).catch(complain);
  await eachAtOnce(trackers ?? [], async (tracker) => {
    await api.patch(ResourceTracker, tracker, { metadata: { labels: { [label]: CALLED } } }).catch(complain);
  });
}

export function isCalled(tracker: KubeObject): boolean {
  return labelsOn(tracker).some(([, value]) => value === CALLED);
}

function labelsOn({ metadata }: KubeObject): [string, string][] {
  return Object.entries(metadata.labels ?? {}).filter(([key]) => key.startsWith(PREFIX));
}

function labelFor({ namespace, name }: ObjectKey): string {
  return PREFIX + createHash('sha256').update(`${namespace}/${name}`).digest('hex').slice(0, 16);
}

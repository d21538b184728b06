// Lets an Application wake those that wait for it to be `running`, and one to which it leaves a shared object.
//
// Whoever waits labels its own tracker, so that one selector finds them all. Changing that label's value wakes its owner.
import { createHash } from 'node:crypto';
import { type Context, eachAtOnce, type KubeObject, messageOf, type ObjectKey } from 'zeroloop';
import { ResourceTracker } from './kinds.ts';
import { holderOf } from './rest/note.ts';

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

/** It never fails, as a sweep makes up for a call that is lost. `heir` is the labels that name an owner. */
export async function callHeir(app: KubeObject, heir: Record<string, string>, { api, warn }: Context): Promise<void> {
  try {
    const tracker = holderOf(await api.list(ResourceTracker, { labels: heir }));
    const labels = { [labelFor(app.metadata)]: CALLED };
    if (tracker) await api.patch(ResourceTracker, tracker, { metadata: { labels } });
  } catch (error) {
    warn(`the next owner of a shared object may be late: ${messageOf(error)}`);
  }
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

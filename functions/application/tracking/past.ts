// What earlier specs said, as far as their revisions remain.
import { isRecord, type KubeObject } from 'zeroloop';
import { ApplicationRevision, type Component } from '../kinds.ts';
import { unpack } from './compression.ts';
import type { Scene } from './finding.ts';
import type { Tracker } from './tracker.ts';

export async function specInRevision(
  { app, context }: Pick<Scene, 'app' | 'context'>,
  name: string | undefined,
): Promise<unknown> {
  const key = { name: name ?? '', namespace: app.metadata.namespace };
  const revision = name ? await context.api.get(ApplicationRevision, key) : undefined;
  const snapshot = revision && ((await unpack(revision)) ?? revision.spec);
  return (snapshot as { application?: KubeObject } | undefined)?.application?.spec;
}

/** Those of the Application as it stands, then those of each tracker's revision. A name may come more than once. */
export async function knownComponents(scene: Scene, trackers: Tracker[]): Promise<Component[]> {
  const names = new Set(trackers.map(({ object }) => object.metadata.labels?.['app.oam.dev/appRevision']));
  const specs = [scene.app.spec, ...(await Promise.all([...names].map((name) => specInRevision(scene, name))))];
  return specs.flatMap((spec) => recordsIn(isRecord(spec) && spec.components) as Component[]);
}

/** A spec that is being deleted may be malformed. */
export function recordsIn(list: unknown): Record<string, unknown>[] {
  return Array.isArray(list) ? list.filter(isRecord) : [];
}

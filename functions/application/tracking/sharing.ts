// Who has a part in an object.
import type { KubeObject } from 'zeroloop';
import { keyOf, ownerOf } from './ownership.ts';

export const SHARED_BY = 'app.oam.dev/shared-by';
/** On an object that its last Application must release, though its own policies would delete it. It says why. */
export const KEEP = 'zeroloop.dev/keep';

/** The first is the owner. */
export function sharersOf({ metadata }: KubeObject): string[] {
  return metadata.annotations?.[SHARED_BY]?.split(',').filter(Boolean) ?? [];
}

export function otherSharers(app: KubeObject, live: KubeObject): string[] {
  return sharersOf(live).filter((sharer) => sharer !== keyOf(app));
}

export function owns(app: KubeObject, live: KubeObject): boolean {
  return ownerOf(live) === keyOf(app);
}

export function hasPartIn(app: KubeObject, live: KubeObject): boolean {
  return owns(app, live) || sharersOf(live).includes(keyOf(app));
}

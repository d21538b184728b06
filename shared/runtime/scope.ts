import type { KubeObject, ObjectKey } from '../api/kind.ts';
import { MANAGED_BY } from '../protocols/finalizer.ts';
import type { Config } from './config.ts';
import type { Run } from './run.ts';

export const PAUSED = 'zeroloop.dev/paused';

export function isInNamespaces({ namespaces }: Config, key: ObjectKey): boolean {
  return namespaces?.includes(key.namespace ?? '') ?? true;
}

/** Why this instance leaves an object alone, if it does. */
export function exclusionOf({ config, definition }: Run, { metadata }: KubeObject): string | undefined {
  const { selector, instance } = config;
  const isDeleting = metadata.deletionTimestamp !== undefined;
  // An object that was ours before it left the selector would otherwise keep our finalizer for ever.
  const isOursToFinish = isDeleting && metadata.annotations?.[MANAGED_BY] === instance;
  if (selector && !selector(metadata.labels) && !isOursToFinish) return 'its labels do not match ZEROLOOP_SELECTOR';
  if (!isDeleting && metadata.annotations?.[PAUSED]?.toLowerCase() === 'true') return `paused by ${PAUSED}`;
  return definition.ignores?.(metadata);
}

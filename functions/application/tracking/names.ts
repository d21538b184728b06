import { isDnsSubdomain, type KubeObject } from 'zeroloop';
import { hashOf } from '../rendering/hash.ts';
import { publishedVersionOf } from './ownership.ts';

export const TRACKER_FINALIZER = 'resourcetracker.core.oam.dev/finalizer';
/** On an Application: release its objects when it is deleted. */
export const ORPHAN_FINALIZER = 'app.oam.dev/orphan-resource';
/** Leaves room for a suffix. */
const LONGEST_NAME = 220;

/** The current tracker's name begins with this. */
export function trackerNameOf(app: KubeObject): string {
  const { name, namespace, generation = 0 } = app.metadata;
  const published = publishedVersionOf(app);
  if (!published) return `${name}-v${generation}-${namespace}`;
  const usual = `${name}-${published}-${namespace}`;
  const isFit = usual.length <= LONGEST_NAME && isDnsSubdomain(usual);
  return isFit ? usual : `${name}-${hashOf(published)}-${namespace}`;
}

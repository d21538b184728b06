// From a rendered object to what is applied, and to what is recorded of it.
import { identityOf } from '../clusters/refs.ts';
import { type AppliedResource, LOCAL, type RenderedObject } from '../model.ts';
import { isNeverDeleted, outlivesVersion } from '../policies/treatment.ts';
import { ownerLabelsOf } from '../tracking/ownership.ts';
import { asReadOnly, type Entry } from '../tracking/tracker.ts';
import type { DispatchScene, Wanted } from './changes.ts';
import { withAppliedKeys, withMetadata } from './manifest.ts';

const CLUSTER_LABEL = 'app.oam.dev/cluster';

export type Creator = NonNullable<AppliedResource['creator']>;
export type Placed = Pick<RenderedObject, 'manifest' | 'cluster'>;

export function entryOf({ app, policies }: DispatchScene, creator: Creator, { manifest, cluster }: Placed): Wanted {
  const label = manifest.metadata.labels?.[CLUSTER_LABEL];
  const isLocal = (cluster || LOCAL) === LOCAL;
  const labels = { ...ownerLabelsOf(app), ...(!label && !isLocal && { [CLUSTER_LABEL]: cluster }) };
  const raw = withMetadata(manifest, { labels });
  const { apiVersion, kind, metadata } = manifest;
  return {
    // KubeVela names the control plane only where the label does.
    cluster: isLocal && label !== LOCAL ? undefined : cluster || LOCAL,
    creator,
    apiVersion,
    kind,
    namespace: metadata.namespace,
    name: metadata.name,
    component: metadata.labels?.['app.oam.dev/component'],
    trait: metadata.labels?.['trait.oam.dev/type'],
    raw: policies.treat(raw).isUnrepaired ? withAppliedKeys(raw) : raw,
  };
}

/**
 * Of several manifests for one object the last is recorded, but each can protect it. `batch` holds those that are applied
 * with this one.
 */
export function recordOf(scene: DispatchScene, entry: Wanted, batch: Wanted[]): Entry {
  const own = ownRecordOf(scene, entry);
  const twins = batch.filter(
    (other) => other !== entry && other.name === entry.name && identityOf(other) === identityOf(entry),
  );
  const protects = (other: Entry | undefined): boolean | undefined => {
    if (!other?.isLasting) return other?.skipGC;
    // The root tracker's record may be this manifest's own, from before its rule went.
    const isAnothers = other.component !== entry.component || other.trait !== entry.trait;
    return isAnothers && (other.skipGC || !own.isLasting);
  };
  const others = [scene.trackers.entryOf(entry), ...twins.map((twin) => ownRecordOf(scene, twin))];
  return others.some(protects) ? { ...own, skipGC: true } : own;
}

/** The record holds what protects the object, so that an edit which drops both it and its rule does it no harm. */
function ownRecordOf({ policies }: DispatchScene, entry: Wanted): Entry {
  const treatment = policies.treat(entry.raw);
  if (treatment.isReadOnly) return asReadOnly(entry);
  return {
    ...entry,
    raw: treatment.isUnrepaired ? undefined : entry.raw,
    skipGC: isNeverDeleted(treatment) || undefined,
    isLasting: outlivesVersion(treatment) || undefined,
  };
}

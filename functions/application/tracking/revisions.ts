import type { Context, KubeObject } from 'zeroloop';
import { isAutoUpdated } from '../definitions/index.ts';
import { Application, ApplicationRevision } from '../kinds.ts';
import type { Definitions, Revision } from '../model.ts';
import type { Parsed } from '../parse.ts';
import { packIfLarge, unpack } from './compression.ts';
import { APP_NAME, fence, latestRevisionOf, publishedVersionOf } from './ownership.ts';
import {
  annotationsOf,
  definitionsIn,
  hasInheritedObjects,
  hasSameDefinitions,
  hasSameObjects,
  hasSameSecrets,
  hasSameSource,
  revisionHashOf,
  type Snapshot,
  snapshotOf,
  typesIn,
} from './snapshot.ts';
import type { Tracker } from './tracker.ts';
import { closeInherited, type Version, versionOf } from './version.ts';

const REVISION_HASH = 'app.oam.dev/app-revision-hash';
const SPARE_REVISIONS = 2;

interface Run {
  endTime?: string | undefined;
}

interface Stored {
  object: KubeObject;
  snapshot: Snapshot;
}

/** Gives the revision that the status names, which it reads once at most. */
export type ReadLatest = () => Promise<Stored | undefined>;

export interface RevisionInUse {
  revision: Revision;
  version: Version;
  /** As given, but with the component definitions that the revision froze. */
  definitions: Definitions;
  /** Notes how the workflow ended. */
  finish(succeeded: boolean, workflow: Run): Promise<void>;
  /** Deletes all other revisions but the newest `spare`. Default: two. */
  trim(spare?: number): Promise<void>;
}

/** From here on, `parsed.app` names this revision in its status, which is how `fence` knows what the pass works on. */
export async function resolveRevision(parsed: Parsed, trackers: Tracker[], context: Context): Promise<RevisionInUse> {
  const { app, definitions } = parsed;
  const { api } = context;
  let { object, snapshot } = await findOrCreate(parsed, trackers, context);
  const { name, labels } = object.metadata;
  const revision = { name, revision: numberOf(object), revisionHash: labels?.[REVISION_HASH] ?? '' };
  if (name !== latestRevisionOf(app)?.name) await closeInherited(api, app, trackers);
  app.status = { ...(app.status as object), latestRevision: revision };

  const frozen = definitionsIn(snapshot, typesIn(definitions)).components;
  const components = new Map(
    [...definitions.components].map(([type, live]) => [type, { ...live, spec: (frozen.get(type) ?? live).spec }]),
  );
  return {
    revision,
    version: versionOf(app, revision, trackers),
    definitions: { ...definitions, components },
    async finish(succeeded, workflow): Promise<void> {
      const noted = object.status as { succeeded?: boolean; workflow?: Run } | undefined;
      // KubeVela's controller notes a run with fewer fields than the Application's status has.
      if (noted?.succeeded === succeeded && workflow.endTime && noted.workflow?.endTime === workflow.endTime) return;
      object = await api.patchStatus(ApplicationRevision, object, { succeeded, workflow });
    },
    async trim(spare = SPARE_REVISIONS): Promise<void> {
      const others = (await listRevisions(app, context)).filter(({ metadata }) => metadata.name !== name);
      const surplus = others.slice(spare);
      if (surplus.length > 0) await fence(api, app);
      for (const revision of surplus) await api.delete(ApplicationRevision, revision);
    },
  };
}

export function latestReader(app: KubeObject, { api }: Context): ReadLatest {
  const name = latestRevisionOf(app)?.name;
  const load: ReadLatest = async () => {
    const object = name ? await api.get(ApplicationRevision, { name, namespace: app.metadata.namespace }) : undefined;
    return object && read(object);
  };
  let loading: ReturnType<ReadLatest> | undefined;
  return () => {
    loading ??= load();
    return loading;
  };
}

export async function deleteRevisions(app: KubeObject, context: Context): Promise<void> {
  const revisions = await listRevisions(app, context);
  // By now a successor of the same name may have made its own.
  if (revisions.length > 0) await fence(context.api, app);
  for (const revision of revisions) await context.api.delete(ApplicationRevision, revision);
}

/** Contents are compared, so a revision that KubeVela's controller made is kept as it is. */
async function findOrCreate(parsed: Parsed, trackers: Tracker[], context: Context): Promise<Stored> {
  const { app, definitions, references } = parsed;
  const { name, namespace, uid, labels, generation } = app.metadata;
  const wanted = snapshotOf(app, definitions, references);
  const isOfThisVersion = ({ object }: Stored): boolean => publishedVersionOf(object) === publishedVersionOf(app);
  // Our own hash answers for fields that the revision's CRD dropped, which would otherwise be news on every pass.
  const hasOurHash = ({ object, snapshot }: Stored): boolean =>
    object.metadata.labels?.[REVISION_HASH] === revisionHashOf(wanted) && hasSameSecrets(snapshot, wanted);
  const isUnchanged = ({ snapshot }: Stored): boolean =>
    hasSameSource(snapshot, wanted) &&
    (hasInheritedObjects(snapshot) || hasSameObjects(snapshot, wanted)) &&
    (!isAutoUpdated(app) || hasSameDefinitions(snapshot, definitions));
  // Going back to a spec must not also go back to templates or objects that have changed since.
  const isEqual = ({ snapshot }: Stored): boolean =>
    hasSameSource(snapshot, wanted) && hasSameObjects(snapshot, wanted) && hasSameDefinitions(snapshot, definitions);

  const latest = await parsed.readLatest();
  if (latest && isOfThisVersion(latest) && (publishedVersionOf(app) || isUnchanged(latest) || hasOurHash(latest))) {
    return latest;
  }

  // Within a generation the number only rises, so a pass that `fence` has once stopped is never let through again.
  const latestNumber = latestRevisionOf(app)?.revision ?? 0;
  const floor = trackers.some((tracker) => tracker.generation === generation) ? latestNumber : 0;
  const all = await listRevisions(app, context);
  for (const object of all) {
    if (numberOf(object) <= floor || !object.metadata.ownerReferences?.some((owner) => owner.uid === uid)) continue;
    const earlier = await read(object);
    if (isOfThisVersion(earlier) && (isEqual(earlier) || hasOurHash(earlier))) return earlier;
  }

  const compression = await packIfLarge(wanted);
  await fence(context.api, app);
  const object = await context.api.create(ApplicationRevision, {
    metadata: {
      name: `${name}-v${Math.max(latestNumber, ...all.map(numberOf)) + 1}`,
      namespace,
      labels: { ...labels, [APP_NAME]: name, [REVISION_HASH]: revisionHashOf(wanted) },
      annotations: annotationsOf(app),
      ownerReferences: [{ apiVersion: Application.apiVersion, kind: Application.kind, name, uid, controller: true }],
    },
    spec: compression ? { application: { spec: { components: [] } }, compression } : wanted,
  });
  return { object, snapshot: wanted };
}

/** Newest first. */
async function listRevisions({ metadata: { name, namespace } }: KubeObject, { api }: Context): Promise<KubeObject[]> {
  const all = await api.list(ApplicationRevision, { namespace, labels: { [APP_NAME]: name } });
  return all.sort((a, b) => numberOf(b) - numberOf(a));
}

async function read(object: KubeObject): Promise<Stored> {
  return { object, snapshot: (await unpack<Snapshot>(object)) ?? (object.spec as Snapshot | undefined) ?? {} };
}

function numberOf({ metadata }: KubeObject): number {
  return Number(/-v(\d+)$/.exec(metadata.name)?.[1] ?? 0);
}

import type { Context, FunctionDefinition, KubeObject, NewObject } from 'zeroloop';
import { type App, Application, ApplicationRevision } from '../kinds.ts';
import type { Definitions, Revision } from '../model.ts';
import type { Parsed } from '../parse.ts';
import { hashOf } from '../rendering/hash.ts';
import { packIfLarge, unpack } from './compression.ts';
import { APP_NAME, fence } from './ownership.ts';
import { isSameSpec } from './spec.ts';
import type { Tracker } from './tracker.ts';
import { type Version, versionOf } from './version.ts';

const REVISION_HASH = 'app.oam.dev/app-revision-hash';
const KUBECTL_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const SPARE_REVISIONS = 2;
const DEFINITION_FIELDS = ['componentDefinitions', 'traitDefinitions', 'policyDefinitions'] as const;

export const revisionPermissions: NonNullable<FunctionDefinition['permissions']> = [
  { kind: ApplicationRevision, verbs: ['get', 'list', 'create', 'delete'] },
  { kind: ApplicationRevision, subresource: 'status', verbs: ['patch'] },
];

type Snapshot = Partial<Record<(typeof DEFINITION_FIELDS)[number], Record<string, NewObject>>> & {
  application?: NewObject;
};

interface Stored {
  object: KubeObject;
  snapshot: Snapshot;
}

export interface RevisionInUse {
  revision: Revision;
  version: Version;
  /** As given, but with the component definitions that the revision froze. */
  definitions: Definitions;
  /** Notes how the workflow ended. */
  finish(succeeded: boolean, workflow: object): Promise<void>;
  /** Deletes all other revisions but the newest `spare`. Default: two. */
  trim(spare?: number): Promise<void>;
}

/** Specs are compared, never hashes, so a revision that KubeVela's controller made is kept as it is. */
export async function resolveRevision(
  { app, definitions }: Parsed,
  _trackers: Tracker[],
  context: Context,
): Promise<RevisionInUse> {
  const { api } = context;
  let { object, snapshot } = await findOrCreate(app, snapshotOf(app, definitions), context);
  const { name, labels } = object.metadata;
  const frozen = new Map(Object.entries(snapshot.componentDefinitions ?? {}));
  const components = new Map(
    [...definitions.components].map(([type, live]) => [type, { ...live, spec: (frozen.get(type) ?? live).spec }]),
  );
  const revision = { name, revision: numberOf(object), revisionHash: labels?.[REVISION_HASH] ?? '' };
  return {
    revision,
    version: versionOf(app, revision),
    definitions: { ...definitions, components },
    async finish(succeeded, workflow): Promise<void> {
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

/** The definitions that the latest revision holds, provided that the spec is still that revision's. */
export async function frozenDefinitions(app: App, context: Context): Promise<Definitions> {
  const snapshot = (await readIfCurrent(app, context))?.snapshot;
  const byType = (copies = {}): Map<string, KubeObject> => new Map(Object.entries(copies));
  return {
    components: byType(snapshot?.componentDefinitions),
    traits: byType(snapshot?.traitDefinitions),
    policies: byType(snapshot?.policyDefinitions),
  };
}

export async function deleteRevisions(app: KubeObject, context: Context): Promise<void> {
  const revisions = await listRevisions(app, context);
  // By now a successor of the same name may have made its own.
  if (revisions.length > 0) await fence(context.api, app);
  for (const revision of revisions) await context.api.delete(ApplicationRevision, revision);
}

function latestOf(app: App): Revision | undefined {
  return (app.status as { latestRevision?: Revision } | undefined)?.latestRevision;
}

async function readIfCurrent(app: App, { api }: Context): Promise<Stored | undefined> {
  const name = latestOf(app)?.name;
  const object = name && (await api.get(ApplicationRevision, { name, namespace: app.metadata.namespace }));
  const stored = object ? await read(object) : undefined;
  return stored && isSameSpec(stored.snapshot.application?.spec, app.spec) ? stored : undefined;
}

async function findOrCreate(app: App, wanted: Snapshot, context: Context): Promise<Stored> {
  const { api } = context;
  const { name, namespace, uid, labels } = app.metadata;
  const current = await readIfCurrent(app, context);
  if (current) return current;

  const all = await listRevisions(app, context);
  for (const object of all) {
    if (!object.metadata.ownerReferences?.some((owner) => owner.uid === uid)) continue;
    const earlier = await read(object);
    if (isSameSnapshot(earlier.snapshot, wanted)) return earlier;
  }

  const number = Math.max(latestOf(app)?.revision ?? 0, ...all.map(numberOf)) + 1;
  const compression = await packIfLarge(wanted);
  await fence(api, app);
  const object = await api.create(ApplicationRevision, {
    metadata: {
      name: `${name}-v${number}`,
      namespace,
      labels: { ...labels, [APP_NAME]: name, [REVISION_HASH]: hashOf(wanted) },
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

function snapshotOf(app: App, { components, traits, policies }: Definitions): Snapshot {
  const copies = (byType: Map<string, KubeObject>): Record<string, NewObject> =>
    Object.fromEntries([...byType].map(([type, definition]) => [type, copyOf(definition)]));
  return {
    application: copyOf(app),
    componentDefinitions: copies(components),
    traitDefinitions: copies(traits),
    policyDefinitions: copies(policies),
  };
}

function copyOf(object: KubeObject): NewObject {
  const { apiVersion, kind, metadata, spec } = object;
  const { name, namespace, labels } = metadata;
  return { apiVersion, kind, metadata: { name, namespace, labels, annotations: annotationsOf(object) }, spec };
}

function annotationsOf({ metadata }: KubeObject): Record<string, string> {
  const all = Object.entries(metadata.annotations ?? {});
  return Object.fromEntries(all.filter(([key]) => key !== KUBECTL_APPLIED && !key.startsWith('zeroloop.dev/')));
}

/** Going back to a spec must not also go back to templates that have changed since. */
function isSameSnapshot(stored: Snapshot, wanted: Snapshot): boolean {
  return (
    isSameSpec(stored.application?.spec, wanted.application?.spec) &&
    DEFINITION_FIELDS.every((field) =>
      Object.entries(wanted[field] ?? {}).every(([type, { spec }]) => isSameSpec(stored[field]?.[type]?.spec, spec)),
    )
  );
}

// Makes a DefinitionRevision of each state of a definition. None is ever changed or deleted.
import {
  ApiError,
  type Context,
  eachAtOnce,
  isDnsSubdomain,
  isRecord,
  type Kind,
  type KubeObject,
  StartAgain,
} from 'zeroloop';
import { rethrowIfLostRace } from '../errors.ts';
import { ApplicationError } from '../model.ts';
import { latestRevisionOf } from '../tracking/ownership.ts';
import { isSameSpec } from '../tracking/spec.ts';
import { DEFINITION_KINDS, DefinitionRevision, systemNamespace } from './kinds.ts';
import { holds, newRevision, revisionsOf, summaryOf } from './revision.ts';
import { fullVersion } from './versions.ts';

const NAME_ANNOTATION = 'definitionrevision.oam.dev/name';

/** Makes up for lost events, and for those from before the install. */
export async function recordAll(context: Context): Promise<void> {
  if (!(await context.api.discover(DefinitionRevision))) return;
  const warn = (error: unknown): void => context.warn(`not every definition's revision was recorded: ${error}`);
  for (const namespace of namespacesOf(context) ?? [undefined]) {
    const unrecorded = await unrecordedIn(namespace, context).catch(warn);
    await eachAtOnce(unrecorded ?? [], ([kind, definition]) => record(kind, definition, context).catch(warn));
  }
}

/** Lists spare a sweep one call for each definition. */
async function unrecordedIn(namespace: string | undefined, { api }: Context): Promise<[Kind, KubeObject][]> {
  let open: [Kind, KubeObject][] = [];
  for (const kind of Object.values(DEFINITION_KINDS)) {
    for await (const definition of api.each(kind, { namespace })) open.push([kind, definition]);
  }
  for await (const revision of api.each(DefinitionRevision, { namespace })) {
    open = open.filter(([kind, definition]) => !isRecordedIn(revision, kind, definition));
  }
  return open;
}

function isRecordedIn(revision: KubeObject, kind: Kind, definition: KubeObject): boolean {
  const { name, namespace } = revision.metadata;
  if (name !== latestRevisionOf(definition)?.name || namespace !== definition.metadata.namespace) return false;
  // The annotation is not among what a revision holds.
  const given = definition.metadata.annotations?.[NAME_ANNOTATION];
  return holds(revision, kind, definition) && (!given || name === `${definition.metadata.name}-v${given}`);
}

/** What only the user can mend becomes a Warning on the definition. */
export async function record(kind: Kind, definition: KubeObject, context: Context): Promise<void> {
  const { namespace = '', deletionTimestamp } = definition.metadata;
  if (deletionTimestamp || namespacesOf(context)?.includes(namespace) === false) return;
  try {
    const summary = summaryOf(await findOrCreate(kind, definition, context));
    const latest = latestRevisionOf(definition);
    if (summary.name !== latest?.name) await context.api.patchStatus(kind, definition, { latestRevision: summary });
  } catch (error) {
    rethrowIfLostRace(error);
    if (error instanceof ApiError && error.isKindMissing) return;
    if (!(error instanceof ApplicationError || (error instanceof ApiError && !error.isTransient))) throw error;
    await context.events.warning(definition, 'FailedRevision', error.message);
  }
}

/** Those whose definitions an Application in scope can use. */
function namespacesOf(context: Context): string[] | undefined {
  const { namespaces } = context.settings;
  return namespaces && [...new Set([...namespaces, context.setting(systemNamespace)])];
}

async function findOrCreate(kind: Kind, definition: KubeObject, { api }: Context): Promise<KubeObject> {
  const { name, namespace } = definition.metadata;
  const read = (name: string): Promise<KubeObject | undefined> => api.get(DefinitionRevision, { name, namespace });
  const named = revisionNameOf(definition);
  const latest = latestRevisionOf(definition);
  const expected = named ?? latest?.name;
  const found = expected ? await read(expected) : undefined;
  if (found && holds(found, kind, definition)) return found;
  if (found && named) {
    throw new ApplicationError(`DefinitionRevision ${named} exists with other contents, and stays: use a new version`);
  }

  // The pass that made the newest may not have lived to say so in the status.
  const [newest] = await revisionsOf(api, kind, name, namespace);
  if (!named && newest && holds(newest, kind, definition)) return newest;
  let number = Math.max(latest?.revision ?? 0, newest ? summaryOf(newest).revision : 0) + 1;
  for (; !named; number++) {
    const holder = await read(`${name}-v${number}`);
    if (!holder) break;
    if (holds(holder, kind, definition)) return holder;
  }

  // A slow pass must not record an old state after a newer one. From here on, the name settles the race.
  const now = await api.get(kind, definition.metadata);
  if (!now || !isSameSpec(now.spec, definition.spec) || revisionNameOf(now) !== named) throw new StartAgain();
  return api.create(DefinitionRevision, newRevision(kind, definition, named ?? `${name}-v${number}`, number));
}

/** `undefined` if its revisions are numbered. */
function revisionNameOf({ metadata, spec }: KubeObject): string | undefined {
  const given = isRecord(spec) && spec.version ? String(spec.version) : undefined;
  const version = given ? fullVersion(given) : metadata.annotations?.[NAME_ANNOTATION];
  if (given && !version) throw new ApplicationError('spec.version: must be a version such as 1.2.3 or 1.2.3-rc.1');
  if (!version) return undefined;
  const name = `${metadata.name}-v${version}`;
  if (isDnsSubdomain(name)) return name;
  throw new ApplicationError(`metadata.annotations[${NAME_ANNOTATION}]: "${name}" cannot be the name of an object`);
}

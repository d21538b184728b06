import { createApi } from '../../shared/api/client.ts';
import { messageOf } from '../../shared/api/errors.ts';
import { isSameKind, type ObjectRef } from '../../shared/api/kind.ts';
import { type FunctionSource, knownFunctions } from '../functions.ts';
import {
  type Flags,
  functionForKind,
  type Home,
  installedFunctions,
  namespaceOf,
  OBJECTS_KUBECONFIG,
  openHome,
  type Progress,
  refText,
  resolveTarget,
  situationOf,
} from '../kit/index.ts';
import { UsageError } from '../program.ts';
import type { Input } from './files.ts';
import { lay } from './lay.ts';
import { openPreview } from './open.ts';
import { type PlannedChange, type PlannedPass, plannedChanges, planPass } from './pass.ts';
import type { Preview } from './preview.ts';
import { Secrets } from './secrets.ts';
import type { Change } from './store.ts';
import { ifEventful, isWatched, planChanged, planSweep, readsUnwatched } from './wakes.ts';

export interface Plan {
  /** What applying the files would change by itself. */
  applied: PlannedChange[];
  passes: PlannedPass[];
  notes: string[];
}

export async function planObject(target: string, flags: Flags): Promise<Plan> {
  const { source, ref } = await resolveTarget(target, flags);
  const plan = emptyPlan();
  const preview = await openFor(plan, source, flags, openHome(flags));
  const exists = await createApi({ cluster: preview.deployment.objects }).get(source.definition.for.unchecked, ref);
  const pass = await planPass(preview, ref);
  // A gone object may have left something to clear up. Otherwise its name is a mistake.
  if (!exists && pass.writes.length === 0) throw new Error(`${refText(ref)} does not exist`);
  return { ...plan, passes: [pass] };
}

export async function planAll(only: string | undefined, flags: Flags, progress: Progress): Promise<Plan> {
  const known = await knownFunctions();
  const sources = only ? [functionForKind(only, known)] : known;
  const home = openHome(flags);
  const plan = emptyPlan();
  const served = await servedOf(plan, sources, flags, home);
  for (const source of served) {
    const preview = await openFor(plan, source, flags, home);
    plan.passes = plan.passes.concat(await planSweep(preview, progress, flags.namespace));
  }
  return plan;
}

export async function planFiles(inputs: Input[], flags: Flags, progress: Progress): Promise<Plan> {
  const namespace = namespaceOf(flags);
  const stray = inputs.find(({ object }) => flags.namespace && (object.metadata.namespace || namespace) !== namespace);
  if (stray) throw new UsageError(`${stray.place}: its namespace is not ${namespace}, which -n asks for`);
  const sources = await sourcesFor(inputs);
  const home = openHome(flags);
  const plan = emptyPlan();
  const secrets = new Secrets();
  secrets.learn(inputs);
  let applied: Change[] = [];
  for (const source of await servedOf(plan, sources, flags, home, inputs)) {
    const preview = await openFor(plan, source, flags, home, secrets);
    const laid = await layAll(preview, inputs, namespace);
    applied = preview.take().changes;
    plan.passes = plan.passes.concat(await planChanged(preview, laid, progress));
    const { definition } = source;
    const unwatched = [...new Set(laid.filter((ref) => readsUnwatched(definition, ref)).map(({ kind }) => kind))];
    if (unwatched.length === 0) continue;
    plan.notes.push(`${definition.name} does not watch ${unwatched.join(' or ')}, so this includes its next sweep.`);
    const planned = new Set(plan.passes.map(({ object }) => object && refText(object)));
    const swept = await planSweep(preview, progress, flags.namespace);
    plan.passes = plan.passes.concat(
      swept.filter(({ object }) => !object || !planned.has(refText(object))).flatMap(ifEventful),
    );
  }
  return { ...plan, applied: plannedChanges(applied, secrets) };
}

function emptyPlan(): Plan {
  return { applied: [], passes: [], notes: [] };
}

async function openFor(plan: Plan, ...args: Parameters<typeof openPreview>): Promise<Preview> {
  const { preview, installed } = await openPreview(...args);
  const { name } = preview.deployment.definition;
  if (!installed) plan.notes.push(`${name} is not installed, so its settings are your ZEROLOOP_* variables.`);
  return preview;
}

/** Those whose kind the cluster serves, or the files hold. To find none is a failure, not an empty plan. */
async function servedOf(
  plan: Plan,
  sources: FunctionSource[],
  flags: Flags,
  home: Home,
  inputs: Input[] = [],
): Promise<FunctionSource[]> {
  const served: FunctionSource[] = [];
  const installs = await installedFunctions(home);
  const isInstanceElsewhere = (name: string): boolean =>
    installs.some((one) => one.instance === flags.instance) &&
    !installs.some((one) => one.instance === flags.instance && one.name === name);
  for (const source of sources.filter(
    ({ definition }) => sources.length === 1 || !isInstanceElsewhere(definition.name),
  )) {
    const { name, for: kind } = source.definition;
    const { api } = (await situationOf(source, flags, { home })).reach(OBJECTS_KUBECONFIG);
    if (inputs.some(({ object }) => isSameKind(object, kind)) || (await api.discover(kind))) served.push(source);
    else plan.notes.push(`${name} is left out: the cluster does not serve ${kind.plural} in ${kind.apiVersion}.`);
  }
  if (served.length === 0) throw new Error(`there is nothing to plan. ${plan.notes.join(' ')}`);
  return served;
}

async function sourcesFor(inputs: Input[]): Promise<FunctionSource[]> {
  const known = await knownFunctions();
  const sources = known.filter(({ definition }) =>
    inputs.some(({ object }) => isWatched(definition, object) || readsUnwatched(definition, object)),
  );
  const [first] = inputs;
  if (sources.length > 0 || !first) return sources;
  try {
    const { kind, apiVersion } = functionForKind(first.object.kind, known).definition.for;
    throw new Error(`no function reconciles this; did you mean ${kind} in ${apiVersion}?`);
  } catch (error) {
    throw new UsageError(`${first.place}: ${messageOf(error)}`);
  }
}

async function layAll(preview: Preview, inputs: Input[], namespace: string): Promise<ObjectRef[]> {
  const cluster = preview.deployment.objects;
  const api = createApi({ cluster });
  const laid: ObjectRef[] = [];
  for (const input of inputs) {
    try {
      laid.push(await lay(api, cluster, input, namespace));
    } catch (error) {
      throw new Error(`${input.place}: ${preview.take().secrets.mask(withoutQuotedObject(messageOf(error)))}`);
    }
  }
  return laid;
}

/** A refused patch is quoted whole, as escaped JSON, before the cause. */
function withoutQuotedObject(message: string): string {
  return message.replace(/(?:^ "" is invalid: patch: )?Invalid value: "(?:\{|map\[).*": /s, '');
}

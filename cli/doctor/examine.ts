import type { FunctionDefinition } from '../../shared/function.ts';
import { PingSource } from '../../shared/runtime/alarm-format.ts';
import type { FunctionSource } from '../functions.ts';
import {
  type Flags,
  type Home,
  type InstalledFunction,
  installedFunctions,
  listIfServed,
  OBJECTS_KUBECONFIG,
} from '../kit/index.ts';
import { COMPONENT_LABEL, labelsOf, SHARED_NAME } from '../manifests/manifest.ts';
import { type Check, type Result, resultOf } from './check.ts';
import { functionChecks } from './function-checks.ts';
import { ApiServerSource, Broker, Deployment, Service, Trigger } from './kinds.ts';
import { checkInstaller } from './permissions.ts';
import { checkReady, checkRelay } from './readiness.ts';
import { checkKnative, checkSourceKinds, checkSourceRights } from './served.ts';
import type { Site } from './site.ts';

export interface Examination {
  home: Home;
  flags: Flags;
  known: FunctionSource[];
  /** Empty for those that are installed, or else for those whose kind is served. */
  names: string[];
  onCheck(check: Check): void;
}

export async function examine(examination: Examination): Promise<Result[]> {
  const results: Result[] = [];
  for await (const check of checksOf(examination)) {
    examination.onCheck(check);
    results.push(await resultOf(check));
  }
  return results;
}

async function* checksOf(examination: Examination): AsyncIterable<Check> {
  const { home, known, names } = examination;
  const site: Site = { home: home.api, namespace: home.namespace, now: new Date() };
  // A cluster that is out of reach is one error, and not a page of them.
  await home.api.version();
  yield { check: 'knative', run: () => checkKnative(site) };

  let installed: InstalledFunction[] = [];
  let triggered: string[] = [];
  try {
    installed = await installedFunctions(home);
    const triggers = await listIfServed(home, Trigger, labelsOf());
    triggered = triggers.flatMap(({ metadata }) => metadata.labels?.[COMPONENT_LABEL] ?? []);
  } catch (error) {
    // All that follows depends on what is installed.
    yield { check: 'install', run: () => Promise.reject(error) };
    return;
  }
  const present = [...new Set([...installed.map(({ name }) => name), ...triggered])];
  const chosen = [names, present].find((list) => list.length > 0) ?? (await servedFunctions(examination));
  const definitionOf = (name: string): FunctionDefinition | undefined =>
    known.find(({ definition }) => definition.name === name)?.definition;

  if (chosen.some((name) => !present.includes(name))) yield { check: 'your rights', run: () => checkInstaller(site) };
  if (present.length > 0) {
    yield { check: 'broker', run: () => checkReady(home.api, Broker, SHARED_NAME, home.namespace) };
  }
  const watched = installed.filter(({ name, env }) => chosen.includes(name) && !env[OBJECTS_KUBECONFIG]);
  if (watched.length > 0) {
    const definitions = watched.flatMap(({ name }) => definitionOf(name) ?? []);
    yield { check: 'source', run: () => checkReady(home.api, ApiServerSource, SHARED_NAME, home.namespace) };
    yield { check: 'source kinds', run: () => checkSourceKinds(site, definitions) };
    yield { check: 'source permissions', run: () => checkSourceRights(site) };
  }

  for (const name of chosen) {
    const definition = definitionOf(name);
    const deployments = installed.filter((one) => one.name === name);
    if (deployments.length === 0 && present.includes(name)) {
      yield { check: 'service', function: name, run: () => checkReady(home.api, Service, name, home.namespace) };
    }
    for (const one of deployments.length > 0 ? deployments : [undefined]) {
      const label = one?.service.metadata.name ?? name;
      if (one) for (const check of await wiringChecks(site, one)) yield { ...check, function: label };
      const unknown = `this command does not know ${name}; run it in the folder of that function's project`;
      const checks = definition
        ? await functionChecks(examination, site, definition, one)
        : [{ check: 'declaration', run: () => Promise.reject(new Error(unknown)) }];
      for (const check of checks) yield { ...check, function: label };
    }
  }
}

/** With none served, all are examined, so that the report says what each lacks. */
async function servedFunctions({ home, known }: Examination): Promise<string[]> {
  const kinds = await Promise.all(known.map(({ definition }) => home.api.discover(definition.for)));
  const served = known.filter((_, index) => kinds[index]);
  return (served.length > 0 ? served : known).map(({ definition }) => definition.name);
}

async function wiringChecks({ home, namespace }: Site, { service, env }: InstalledFunction): Promise<Check[]> {
  const { name } = service.metadata;
  /** An install may do without one, and live on sweeps and alarms. */
  async function relayChecks(): Promise<Check[]> {
    try {
      const relay = env[OBJECTS_KUBECONFIG] && (await home.get(Deployment, { name: `${name}-relay`, namespace }));
      return relay ? [{ check: 'relay', run: () => checkRelay(relay) }] : [];
    } catch (error) {
      return [{ check: 'relay', run: () => Promise.reject(error) }];
    }
  }
  return [
    { check: 'service', run: () => checkReady(home, Service, name, namespace) },
    { check: 'trigger', run: () => checkReady(home, Trigger, name, namespace) },
    { check: 'sweep', run: () => checkReady(home, PingSource, `${name}-sweep`, namespace) },
    ...(await relayChecks()),
  ];
}

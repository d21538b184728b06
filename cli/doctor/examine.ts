import { messageOf } from '../../shared/api/errors.ts';
import type { FunctionDefinition } from '../../shared/function.ts';
import { permissionsOf } from '../../shared/permissions.ts';
import { PingSource } from '../../shared/runtime/alarm-format.ts';
import type { Config, Environment } from '../../shared/runtime/config.ts';
import type { FunctionSource } from '../functions.ts';
import {
  clusterName,
  type Flags,
  type Home,
  type InstalledFunction,
  installedFunctions,
  kubeconfigFlag,
  kubeconfigVariables,
  listIfServed,
  OBJECTS_KUBECONFIG,
  onlySettings,
  settingsOf,
} from '../kit/index.ts';
import { COMPONENT_LABEL, labelsOf, SHARED_NAME } from '../manifests/manifest.ts';
import { type Check, type Finding, type Result, resultOf } from './check.ts';
import { ApiServerSource, Broker, Deployment, Service, Trigger } from './kinds.ts';
import { checkHomeRights, checkInstaller, checkRightsElsewhere } from './permissions.ts';
import { checkPredecessor } from './predecessor.ts';
import { checkAlarms, checkReady, checkRelay, REINSTALL } from './readiness.ts';
import { checkCrds, checkKnative, checkNamespaces, checkSourceKinds, checkSourceRights } from './served.ts';
import { judgeSettings } from './settings.ts';
import { delivers, reachFor, type Site, type Subject } from './site.ts';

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

async function functionChecks(
  { home, flags }: Examination,
  site: Site,
  definition: FunctionDefinition,
  installed: InstalledFunction | undefined,
): Promise<Check[]> {
  const variables = kubeconfigVariables([definition]);
  let env: Environment = installed?.env ?? onlySettings(definition, process.env);
  let config: Config | undefined;
  if (!installed) for (const variable of variables) env[variable] = kubeconfigFlag(flags, variable) ?? env[variable];

  async function checkSettings(): Promise<Finding[]> {
    try {
      if (installed) env = await settingsOf(home, installed, definition);
    } catch (error) {
      if (!/which (does not exist|has no key)/.test(messageOf(error))) throw error;
      return [{ problem: messageOf(error), mend: 'Create it, or take the reference off the Service.' }];
    }
    const verdict = judgeSettings(definition, env, installed);
    config = verdict.config;
    const name = installed?.service.metadata.name;
    const trigger = config && name && (await home.api.get(Trigger, { name, namespace: home.namespace }));
    if (!config || !trigger || delivers(trigger, { function: config.instance })) return verdict.findings;
    const problem = `ZEROLOOP_INSTANCE is ${config.instance}, but the Trigger passes no alarm or sweep for that`;
    return [...verdict.findings, { problem, mend: `Make the Trigger's filter and the sweep match it. ${REINSTALL}` }];
  }
  const withConfig = (run: (config: Config) => Promise<Finding[]>): Check['run'] => {
    return () => (config ? run(config) : Promise.reject(new Error('it depends on the settings')));
  };
  const isElsewhere = (variable: string): boolean => Boolean(env[variable]?.trim());
  const subject: Subject = {
    definition,
    service: installed?.service,
    // A bad setting is a finding of its own, and its value may be a Secret's.
    rights: () => permissionsOf(definition, config ? env : {}),
    isElsewhere,
    reach: (variable) => (isElsewhere(variable) ? reachFor(definition, variable, flags) : home.api),
  };

  // The settings come first, as they say where the other checks must look.
  const settings = await checkSettings().then(
    (findings) => () => findings,
    (error) => () => Promise.reject(error),
  );
  const checks: Check[] = [
    { check: 'settings', run: settings },
    { check: 'CRDs', run: () => checkCrds(subject) },
    { check: 'namespaces', run: () => checkNamespaces(subject) },
    ...variables.filter(isElsewhere).map((variable) => ({
      check: `${clusterName(variable)} permissions`,
      run: withConfig((read) => checkRightsElsewhere(subject, variable, read)),
    })),
  ];
  if (installed) {
    const alarms = ({ instance, alarmNamespace = home.namespace }: Config): Promise<Finding[]> =>
      checkAlarms(home.api, instance, alarmNamespace, site.now);
    checks.push(
      { check: 'permissions', run: withConfig((read) => checkHomeRights(site, subject, read)) },
      { check: 'alarms', run: withConfig(alarms) },
    );
  }
  const { predecessor } = definition;
  if (predecessor) {
    checks.push({
      check: 'predecessor',
      run: withConfig((read) => checkPredecessor(site, subject, predecessor, read)),
    });
  }
  return checks;
}

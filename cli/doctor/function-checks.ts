import type { FunctionDefinition } from '../../shared/function.ts';
import { permissionsOf } from '../../shared/permissions.ts';
import type { Config, Environment } from '../../shared/runtime/config.ts';
import {
  clusterName,
  type Flags,
  type Home,
  type InstalledFunction,
  kubeconfigFlag,
  kubeconfigVariables,
  MissingSetting,
  onlySettings,
  settingsOf,
} from '../kit/index.ts';
import type { Check, Finding } from './check.ts';
import { Trigger } from './kinds.ts';
import { checkHomeRights, checkRightsElsewhere } from './permissions.ts';
import { checkPredecessor } from './predecessor.ts';
import { checkAlarms, REINSTALL } from './readiness.ts';
import { checkCrds, checkNamespaces } from './served.ts';
import { judgeSettings } from './settings.ts';
import { delivers, reachFor, type Site, type Subject } from './site.ts';

/** Those that follow from a function's declaration and settings, whether it is installed or only planned. */
export async function functionChecks(
  { home, flags }: { home: Home; flags: Flags },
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
      if (!(error instanceof MissingSetting)) throw error;
      return [{ problem: error.message, mend: 'Create it, or take the reference off the Service.' }];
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

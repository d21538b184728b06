// From the flags of `zeroloop manifests` to each function's checked settings.
import { closestMatch } from 'leven';
import { isDnsSubdomain } from '../../shared/api/names.ts';
import type { FunctionDefinition } from '../../shared/function.ts';
import { type Config, type Environment, readConfig } from '../../shared/runtime/config.ts';
import { chooseFunction } from '../choose-function.ts';
import { asUsage, kubeconfigVariables } from '../kit/index.ts';
import { UsageError } from '../program.ts';
import type { Member } from './install.ts';
import type { InstallOptions } from './manifest.ts';
import { clusterName, isScopedBySecret, OBJECTS_KUBECONFIG } from './pod-settings.ts';
import { RELAY_SETTINGS } from './relay.ts';
import { scheduleEvery } from './schedule.ts';

/** A variable's value, or for a kubeconfig's variable the Secret's name. */
export interface Choice {
  /** Default: every function that reads the variable. */
  only: string | undefined;
  variable: string;
  value: string;
}

export interface Choices {
  namespace: string;
  image: string;
  settings: Choice[];
  secrets: Choice[];
  /** Functions' names, or `true` for all that can have one. */
  relays: (string | true)[];
  oidc: boolean;
}

const SET_BY_KNATIVE = 'Knative decides it';
const NEEDS_MORE = 'it needs rights and tokens too, so use --oidc';
const FIXED: Record<string, string> = {
  PORT: SET_BY_KNATIVE,
  HOST: SET_BY_KNATIVE,
  K_SERVICE: SET_BY_KNATIVE,
  K_REVISION: SET_BY_KNATIVE,
  K_CONFIGURATION: SET_BY_KNATIVE,
  KUBECONFIG: 'a function reaches its own cluster as its ServiceAccount',
  ZEROLOOP_NAMESPACE: 'use --zeroloop-namespace',
  ZEROLOOP_OIDC_AUDIENCE: NEEDS_MORE,
  ZEROLOOP_OIDC_SUBJECTS: NEEDS_MORE,
  ZEROLOOP_SINK_AUDIENCE: NEEDS_MORE,
  ZEROLOOP_SINK_TOKEN_FILE: NEEDS_MORE,
};

/** Splits off the `<function>:` that confines a flag's value to one function. */
export function choiceOf(variable: string, text: string): Choice {
  const [, only, value = text] = /^([a-z][-a-z0-9]*):(.*)$/s.exec(text) ?? [];
  return { only, variable, value };
}

/** Reads `[function:]NAME=VALUE`. Errors never quote the text, which may be a credential. */
export function envChoiceOf(text: string): Choice {
  const { only, value: assignment } = choiceOf('', text);
  const [, variable, value] = /^([A-Za-z_]\w*)=(.*)$/s.exec(assignment) ?? [];
  if (variable === undefined || value === undefined)
    throw new UsageError('--env takes NAME=VALUE or function:NAME=VALUE');
  return { only, variable, value };
}

export function membersOf(definitions: FunctionDefinition[], choices: Choices): Member[] {
  const { settings, secrets, relays } = choices;
  const named = [...[...settings, ...secrets].map(({ only }) => only), ...relays];
  const sources = definitions.map((definition) => ({ definition }));
  for (const name of named)
    if (typeof name === 'string') asUsage(() => chooseFunction(sources, name), 'in this install');
  for (const choice of settings) checkSetting(choice, definitions);
  for (const choice of secrets) checkSecret(choice, definitions);
  if (choices.oidc && relays.length > 0) throw new UsageError('--oidc cannot go with --relay, which sends no token');
  for (const relay of relays) {
    const meant = definitions.filter(({ name }) => relay === true || relay === name);
    if (meant.some(({ relayable }) => relayable)) continue;
    throw new UsageError(`--relay: ${namesOf(meant)} cannot have one; a function that can declares relayable: true`);
  }
  const members = definitions.map((definition) => asUsage(() => memberOf(definition, choices), definition.name));
  const twin = members.find((a) => members.some((b) => a !== b && a.config.instance === b.config.instance));
  if (twin) throw new UsageError(`ZEROLOOP_INSTANCE: two functions would both be ${twin.config.instance}`);
  return members;
}

function memberOf(
  definition: FunctionDefinition,
  { namespace, image, settings, secrets: mounts, relays, oidc }: Choices,
): Member {
  const read = variablesReadBy(definition);
  const env = valuesFor(
    definition,
    settings.filter(({ variable }) => !isOurs(variable) || read.includes(variable)),
  );
  const reached = kubeconfigVariables([definition]);
  const secrets = valuesFor(
    definition,
    mounts.filter(({ variable }) => reached.includes(variable)),
  );
  const hasRelay = Boolean(definition.relayable) && (relays.includes(true) || relays.includes(definition.name));
  if (hasRelay) secrets[OBJECTS_KUBECONFIG] ??= `${definition.name}-objects`;
  const options: InstallOptions = { namespace, image, env, secrets, relayed: OBJECTS_KUBECONFIG in secrets };

  const config = configOf(definition, options);
  const { instance, deadlineMs, sweepPeriodMs } = config;
  const derived = {
    instance,
    deadlineSeconds: Math.ceil(deadlineMs / 1000),
    sweepSchedule: scheduleEvery(sweepPeriodMs),
  };
  return { definition, config, hasRelay, oidc, options: { ...options, ...derived } };
}

/** Throws what the function would say at start. */
function configOf(definition: FunctionDefinition, options: InstallOptions): Config {
  const { env = {}, secrets = {} } = options;
  const config = readConfig(definition, env, options.namespace);
  const problem = definition.checkSetup?.({
    namespaces: isScopedBySecret(definition, options) ? ['named-in-the-secret'] : config.namespaces,
    isElsewhere: ({ variable }) => secrets[variable] !== secrets[OBJECTS_KUBECONFIG],
  });
  if (problem) throw new Error(problem);
  return config;
}

/** A choice for one function wins over one for all, and otherwise the last does. */
function valuesFor({ name }: FunctionDefinition, choices: Choice[]): Record<string, string> {
  const inOrder = [undefined, name].flatMap((only) => choices.filter((choice) => choice.only === only));
  return Object.fromEntries(inOrder.map(({ variable, value }) => [variable, value]));
}

function checkSetting({ only, variable, value }: Choice, definitions: FunctionDefinition[]): void {
  const meant = definitions.filter(({ name }) => name === (only ?? name));
  if (Object.hasOwn(FIXED, variable)) throw new UsageError(`--env cannot set ${variable}: ${FIXED[variable]}`);
  if (kubeconfigVariables(meant).includes(variable)) {
    throw new UsageError(`--env cannot set ${variable}: name a Secret with --${clusterName(variable)}-secret`);
  }
  // An unset shell variable must not widen a scope to the whole cluster.
  if (isOurs(variable) && !value.trim()) throw new UsageError(`${variable} is empty; for its default, leave it out`);
  const read = meant.flatMap(variablesReadBy);
  if (!isOurs(variable) || read.includes(variable)) return;
  const near = closestMatch(variable, read, { maxDistance: 4 });
  throw new UsageError(`${variable} is no setting of ${namesOf(meant)}${near ? `; did you mean ${near}?` : ''}`);
}

function checkSecret({ only, variable, value }: Choice, definitions: FunctionDefinition[]): void {
  const flag = `--${clusterName(variable)}-secret`;
  const meant = definitions.filter(({ name }) => name === (only ?? name));
  if (!isDnsSubdomain(value)) throw new UsageError(`${flag} takes the name of a Secret, not a kubeconfig or its path`);
  if (kubeconfigVariables(meant).includes(variable)) return;
  throw new UsageError(`${flag}: no such cluster is used by ${namesOf(meant)}`);
}

/** Found by watching the runtime read them, so that there is no second list to keep. */
function variablesReadBy(definition: FunctionDefinition): string[] {
  const read = new Set([...RELAY_SETTINGS, ...(definition.settings ?? []).map(({ variable }) => variable)]);
  const env = new Proxy<Environment>({}, { get: (_, name) => void read.add(String(name)) });
  readConfig({ ...definition, settings: [] }, env);
  return [...read];
}

function isOurs(variable: string): boolean {
  return variable.startsWith('ZEROLOOP_');
}

function namesOf(definitions: FunctionDefinition[]): string {
  return definitions.map(({ name }) => name).join(', ');
}

import * as z from 'zod/mini';
import { messageOf } from '../../shared/api/errors.ts';
import { defineKind } from '../../shared/api/kind.ts';
import type { FunctionDefinition } from '../../shared/function.ts';
import { type Config, type Environment, readConfig } from '../../shared/runtime/config.ts';
import { kubeconfigVariables } from './flags.ts';
import type { Home } from './home.ts';
import type { InstalledFunction } from './installed.ts';

const core = {
  apiVersion: 'v1',
  namespaced: true,
  schema: z.object({ data: z.optional(z.record(z.string(), z.string())) }),
};
const ConfigMap = defineKind({ ...core, kind: 'ConfigMap', plural: 'configmaps' });
const Secret = defineKind({ ...core, kind: 'Secret', plural: 'secrets' });

type Variables = Record<string, string>;
type Reference = { name: string; optional?: boolean | undefined };

/** A Service refers to a Secret, a ConfigMap or a key that is not there. */
export class MissingSetting extends Error {}

/** The settings that an installed function starts with. Some may come from Secrets, so never print them. */
export async function settingsOf(
  home: Home,
  { service }: InstalledFunction,
  definition: FunctionDefinition,
  isWanted: (name: string) => boolean = (name) => isSetting(definition, name),
): Promise<Variables> {
  async function read(kind: typeof Secret, { name, optional }: Reference): Promise<Variables> {
    const found = await home.api.get(kind, { name, namespace: home.namespace });
    if (!found && !optional) {
      throw new MissingSetting(
        `${service.metadata.name} takes settings from the ${kind.kind} ${name}, which does not exist`,
      );
    }
    const decode = (text: string): string => (kind === Secret ? Buffer.from(text, 'base64').toString() : text);
    return Object.fromEntries(Object.entries(found?.data ?? {}).map(([key, text]) => [key, decode(text)]));
  }

  const { env = [], envFrom = [] } = service.spec.template.spec.containers[0] ?? {};
  const all: Variables = { K_SERVICE: service.metadata.name };
  for (const { prefix = '', secretRef, configMapRef } of envFrom) {
    const from = secretRef ?? configMapRef;
    const data = from ? await read(secretRef ? Secret : ConfigMap, from) : {};
    for (const [key, value] of Object.entries(data)) all[prefix + key] = value;
  }
  for (const { name, value, valueFrom } of env.filter(({ name }) => isWanted(name))) {
    const from = valueFrom?.secretKeyRef ?? valueFrom?.configMapKeyRef;
    const found = from
      ? (await read(valueFrom?.secretKeyRef ? Secret : ConfigMap, from))[from.key]
      : value?.replaceAll('$$', '$');
    if (found !== undefined) all[name] = found;
    else if (from && !from.optional)
      throw new MissingSetting(`${name} comes from ${from.name}, which has no key ${from.key}`);
  }
  return Object.fromEntries(Object.entries(all).filter(([name, value]) => value && isWanted(name)));
}

/** As `readConfig`, but its error quotes no value that the Service takes from a Secret. */
export function checkedConfig(
  definition: FunctionDefinition,
  env: Environment,
  installed: InstalledFunction | undefined,
  namespace: string | undefined = installed?.service.metadata.namespace,
): Config {
  try {
    return readConfig(definition, env, namespace);
  } catch (error) {
    const [variable = ''] = messageOf(error).split(':');
    if (!installed || env[variable] === undefined || variable in installed.env) throw error;
    throw new Error(`${variable}: its value, from a Secret or ConfigMap, is not valid`);
  }
}

/** Leaves out what says where to listen, and whatever is not zeroloop's. */
export function onlySettings(definition: FunctionDefinition, env: NodeJS.ProcessEnv): Variables {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value && isSetting(definition, name) ? [[name, value]] : [])),
  );
}

function isSetting(definition: FunctionDefinition, name: string): boolean {
  return (
    /^(ZEROLOOP_.+|K_SINK|K_SERVICE)$/.test(name) ||
    kubeconfigVariables([definition]).includes(name) ||
    (definition.settings ?? []).some(({ variable }) => variable === name)
  );
}

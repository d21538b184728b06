import { ApiError } from '../../shared/api/errors.ts';
import type { KubeObject } from '../../shared/api/kind.ts';
import { chooseFunction } from '../choose-function.ts';
import { Service, ServiceAccount, Trigger } from '../doctor/kinds.ts';
import { podOf } from '../doctor/site.ts';
import { knownFunctions } from '../functions.ts';
import {
  type Flags,
  type Home,
  installedFunctions,
  kubeconfigFlag,
  listIfServed,
  OBJECTS_KUBECONFIG,
} from '../kit/index.ts';
import { COMPONENT_LABEL, labelsOf } from '../manifests/manifest.ts';
import { UsageError } from '../program.ts';
import { type Facts, factsOf, type Leaving, RECORD_LABELS, UninstallRecord } from './leaving.ts';

/** The functions that the user named, or else all of which something is left in the install's namespace. */
export async function chooseLeaving(home: Home, typed: string[], flags: Flags): Promise<Leaving[]> {
  const known = await knownFunctions();
  const named = typed.map((name) => chooseFunction(known, name).definition.name);
  if (flags.instance !== undefined && named.length !== 1) throw new UsageError('--instance needs exactly one function');
  if (flags.namespace !== undefined && flags.instance === undefined) {
    throw new UsageError("-n goes with --instance; the install's namespace is --zeroloop-namespace");
  }
  const installed = await installedFunctions(home);
  const records = await listIfServed(home, UninstallRecord, RECORD_LABELS);
  const parts = await Promise.all(
    [Service, Trigger, ServiceAccount].map((kind) => listIfServed(home, kind, labelsOf())),
  );
  const present = [...parts.flat(), ...records].flatMap((part) => componentOf(part) ?? []);

  const leaving: Leaving[] = [];
  for (const name of new Set(named.length > 0 ? named : present)) {
    const definition = known.find((source) => source.definition.name === name)?.definition;
    if (!definition) {
      throw new UsageError(
        `${name} is installed, but unknown here; run this in its project's folder, or name the others`,
      );
    }
    const live = installed.filter((one) => one.name === name);
    const deployments = new Map(
      records.filter((one) => componentOf(one) === name).map(({ data }) => [data.service, data]),
    );
    for (const one of live) deployments.set(one.service.metadata.name, await factsOf(home, definition, one));
    if (flags.instance !== undefined) {
      if (live.length > 0)
        throw new UsageError(`--instance is for a function whose Service is gone, and ${name} has one`);
      if (deployments.size === 0) deployments.set(name, givenFacts(home, name, flags.instance, flags));
    }
    leaving.push({ definition, deployments: [...deployments.values()] });
  }
  return leaving;
}

/** A stamp holds only the instance's name, so that of a namesake in another namespace cannot be told from ours. */
export async function refuseNamesakes({ api, namespace }: Home, leaving: Leaving[]): Promise<void> {
  for (const { definition, deployments } of leaving.filter(({ definition }) => definition.finalizer)) {
    const services = await api.list(Service, { labels: labelsOf(definition.name) }).catch((error) => {
      if (error instanceof ApiError && error.isKindMissing) return [];
      throw error;
    });
    for (const service of services.filter(({ metadata }) => metadata.namespace !== namespace)) {
      const value = (variable: string): string | undefined =>
        podOf(service)
          .containers[0]?.env?.find(({ name }) => name === variable)
          ?.value?.trim() || undefined;
      const theirs = value('ZEROLOOP_WATCH_NAMESPACES')?.split(/\s*,\s*/);
      const overlaps = ({ instance, namespaces }: Facts): boolean =>
        instance === (value('ZEROLOOP_INSTANCE') ?? definition.name) &&
        (!theirs || !namespaces || namespaces.split(',').some((name) => theirs.includes(name.trim())));
      if (!deployments.some(overlaps)) continue;
      const where = `the namespace ${service.metadata.namespace}`;
      throw new UsageError(
        `${definition.name} also runs in ${where} under the same instance name; add --keep-finalizers`,
      );
    }
  }
}

function givenFacts(home: Home, service: string, instance: string, flags: Flags): Facts {
  const objects = kubeconfigFlag(flags, OBJECTS_KUBECONFIG) ? 'elsewhere' : 'home';
  return { service, instance, alarmNamespace: home.namespace, namespaces: flags.namespace ?? '', objects };
}

function componentOf({ metadata }: KubeObject): string | undefined {
  return metadata.labels?.[COMPONENT_LABEL];
}

import type { KubeObject } from '../../shared/api/kind.ts';
import { isDnsLabel } from '../../shared/api/names.ts';
import { chooseFunction } from '../choose-function.ts';
import { Service, ServiceAccount, Trigger } from '../doctor/kinds.ts';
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
  if (flags.instance !== undefined && !isDnsLabel(flags.instance)) {
    throw new UsageError('--instance takes lower-case letters, digits and hyphens');
  }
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
      const given = givenFacts(home, name, flags.instance, flags);
      const isGiven = ({ instance, namespaces }: Facts): boolean =>
        instance === given.instance && (!given.namespaces || namespaces === given.namespaces);
      if (![...deployments.values()].every(isGiven)) {
        throw new UsageError(
          `an uninstall of ${name} with another scope is unfinished; first run it without --instance`,
        );
      }
      if (deployments.size === 0) deployments.set(name, given);
    }
    leaving.push({ definition, deployments: [...deployments.values()] });
  }
  return leaving;
}

function givenFacts(home: Home, service: string, instance: string, flags: Flags): Facts {
  const objects = kubeconfigFlag(flags, OBJECTS_KUBECONFIG) ? 'elsewhere' : 'home';
  return { service, instance, alarmNamespace: home.namespace, namespaces: flags.namespace ?? '', objects };
}

function componentOf({ metadata }: KubeObject): string | undefined {
  return metadata.labels?.[COMPONENT_LABEL];
}

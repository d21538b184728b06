// A stamp holds only an instance's name. Where another deployment may use the same, its objects look like ours.
import { ApiError } from '../../shared/api/errors.ts';
import type { FunctionDefinition } from '../../shared/function.ts';
import { Service } from '../doctor/kinds.ts';
import { type Flags, type Home, installedFunctions, kubeconfigFlag, OBJECTS_KUBECONFIG } from '../kit/index.ts';
import { labelsOf } from '../manifests/manifest.ts';
import { UsageError } from '../program.ts';
import { type Facts, factsOf, type Leaving, namespacesOf } from './leaving.ts';

export async function refuseDoubtfulScope(home: Home, leaving: Leaving[], flags: Flags): Promise<void> {
  for (const { definition, deployments } of leaving) {
    const { name, finalizer } = definition;
    if (!finalizer || deployments.length === 0) continue;
    if (deployments.some((facts) => isTooWide(definition, facts, flags))) {
      throw new UsageError(
        `other clusters may run ${name} on the same objects, and nothing says which namespace is this one's; ` +
          'give -n with --instance, after a run with --keep-finalizers if the Service is still there',
      );
    }
    const namespace = await namesakeOf(home, definition, deployments);
    if (namespace) {
      throw new UsageError(
        `${name} also runs in the namespace ${namespace} under the same instance name; add --keep-finalizers`,
      );
    }
  }
}

/** Whether the function itself would refuse to start on all of that other cluster, as `work` does on a hub. */
function isTooWide({ checkSetup, for: kind }: FunctionDefinition, facts: Facts, flags: Flags): boolean {
  if (facts.objects === 'home' || !kind.namespaced || namespacesOf(facts)) return false;
  const pathOf = (variable: string): string | undefined => kubeconfigFlag(flags, variable) ?? process.env[variable];
  const objects = pathOf(OBJECTS_KUBECONFIG);
  // With no way to the objects, the steps stop and ask for one.
  if (!objects) return false;
  return Boolean(checkSetup?.({ namespaces: undefined, isElsewhere: ({ variable }) => pathOf(variable) !== objects }));
}

/** The namespace of another install whose objects may bear our stamp. */
async function namesakeOf(home: Home, definition: FunctionDefinition, ours: Facts[]): Promise<string | undefined> {
  const services = await home.api.list(Service, { labels: labelsOf(definition.name) }).catch((error) => {
    if (error instanceof ApiError && error.isKindMissing) return [];
    throw error;
  });
  for (const namespace of new Set(services.flatMap(({ metadata }) => metadata.namespace ?? []))) {
    if (namespace === home.namespace) continue;
    const there = { ...home, namespace };
    for (const one of (await installedFunctions(there)).filter(({ name }) => name === definition.name)) {
      // One whose settings cannot be read may be anyone.
      const theirs = await factsOf(there, definition, one).catch(() => undefined);
      if (!theirs || ours.some((facts) => overlap(facts, theirs))) return namespace;
    }
  }
  return undefined;
}

function overlap(a: Facts, b: Facts): boolean {
  const [some, others] = [namespacesOf(a), namespacesOf(b)];
  return a.instance === b.instance && (!some || !others || some.some((name) => others.includes(name)));
}

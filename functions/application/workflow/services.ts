// Keeps `status.services`: one entry for each component in each place, which speaks for all its replicas. Pure.
import { describe, steadyMessage } from '../errors.ts';
import type { App } from '../kinds.ts';
import { type Instance, LOCAL, type ServiceHealth } from '../model.ts';
import type { Report } from './delivery.ts';
import type { PlannedStep } from './step.ts';

/**
 * The instances that `services` says were delivered. Clusters join, leave and change labels after a step has
 * succeeded, and none of that moves a workload.
 */
export function deliveredInstances(
  app: App,
  services: ServiceHealth[],
  { planned, steps }: { planned: Instance[]; steps: PlannedStep[] },
): Instance[] {
  const byPlace = byService(app, planned);
  if (services.length === 0) return [...byPlace.values()].flat();
  return services.flatMap((service) => byPlace.get(keyOf(app, service)) ?? unplanned(app, service, steps));
}

function unplanned(app: App, { name, namespace, cluster }: ServiceHealth, steps: PlannedStep[]): Instance[] {
  const step = steps.findLast(({ components }) => components.some((candidate) => candidate.name === name));
  const component = step?.components.findLast((candidate) => candidate.name === name);
  if (!component) return [];
  return (step?.replicas?.get(name) ?? [undefined]).map((replicaKey) => ({
    component,
    cluster: cluster || LOCAL,
    namespace: namespace === app.metadata.namespace ? undefined : namespace,
    clusterLabel: cluster ?? '',
    replicaKey,
  }));
}

/** `old` with what this pass found. An entry keeps its position, so the same facts give the same list. */
export function withReports(app: App, old: ServiceHealth[], reports: Map<Instance, Report>): ServiceHealth[] {
  const services = new Map(old.map((service) => [keyOf(app, service), service]));
  for (const [key, replicas] of byService(app, [...reports.keys()])) {
    const before = services.get(key);
    const entries = replicas
      .toSorted((a, b) => ((a.replicaKey ?? '') < (b.replicaKey ?? '') ? -1 : 1))
      .flatMap((instance) => entryOf(instance, reports.get(instance), before) ?? []);
    const worst = entries.find(({ healthy }) => !healthy) ?? entries[0];
    if (worst) services.set(key, worst);
  }
  return [...services.values()];
}

function entryOf(
  { replicaKey }: Instance,
  report: Report | undefined,
  before?: ServiceHealth,
): ServiceHealth | undefined {
  const named = (message: string): string => (replicaKey ? `replica ${replicaKey}: ${message}` : message);
  const service = report?.service;
  if (report?.state !== 'failed') {
    return service && replicaKey && !service.healthy
      ? { ...service, message: named(service.message ?? 'not healthy') }
      : service;
  }
  const known = service ?? (before && { ...before, workloadHealthy: false });
  return known && { ...known, healthy: false, message: steadyMessage(before?.message, named(describe(report.error))) };
}

/** The replicas of each entry. Of two instances of one replica, the later counts. */
function byService(app: App, instances: Instance[]): Map<string, Instance[]> {
  const groups = new Map<string, Instance[]>();
  for (const instance of new Map(instances.map((one) => [instanceKey(app, one), one])).values()) {
    const key = keyOf(app, { ...instance, name: instance.component.name });
    groups.set(key, [...(groups.get(key) ?? []), instance]);
  }
  return groups;
}

export function instanceKey(app: App, instance: Instance): string {
  return keyOf(app, { ...instance, name: instance.component.name }) + (instance.replicaKey ?? '');
}

type Place = { name: string; namespace?: string | undefined; cluster?: string | undefined };

function keyOf(app: App, { name, namespace, cluster }: Place): string {
  return JSON.stringify([cluster || LOCAL, namespace || app.metadata.namespace, name]);
}

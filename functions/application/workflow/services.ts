// Keeps `status.services`: one entry for each component in each place. Pure.
import { describe, steadyMessage } from '../errors.ts';
import type { App, Component } from '../kinds.ts';
import { type Instance, LOCAL, type ServiceHealth } from '../model.ts';
import type { Report } from './delivery.ts';

/**
 * The instances that `services` says were delivered. Clusters join, leave and change labels after a step has
 * succeeded, and none of that moves a workload.
 */
export function deliveredInstances(
  app: App,
  services: ServiceHealth[],
  { planned, components }: { planned: Instance[]; components: Component[] },
): Instance[] {
  const byKey = new Map(planned.map((instance) => [serviceKey(app, instance), instance]));
  if (services.length === 0) return [...byKey.values()];
  return services.flatMap((service) => {
    const { name, namespace, cluster } = service;
    const component = components.findLast((candidate) => candidate.name === name);
    const unplanned = component && {
      component,
      cluster: cluster || LOCAL,
      namespace: namespace === app.metadata.namespace ? undefined : namespace,
      clusterLabel: cluster ?? '',
    };
    return byKey.get(keyOf(app, service)) ?? unplanned ?? [];
  });
}

/** `old` with what this pass found. An entry keeps its position, so the same facts give the same list. */
export function withReports(app: App, old: ServiceHealth[], reports: Map<Instance, Report>): ServiceHealth[] {
  const services = new Map(old.map((service) => [keyOf(app, service), service]));
  for (const [instance, report] of reports) {
    const key = serviceKey(app, instance);
    const before = services.get(key);
    if (report.service) services.set(key, report.service);
    const known = report.service ?? (before && { ...before, workloadHealthy: false });
    if (report.state !== 'failed' || !known) continue;
    services.set(key, { ...known, healthy: false, message: steadyMessage(before?.message, describe(report.error)) });
  }
  return [...services.values()];
}

type Place = { name: string; namespace?: string | undefined; cluster?: string | undefined };

export function serviceKey(app: App, instance: Instance): string {
  return keyOf(app, placeOf(instance));
}

function placeOf({ component, namespace, cluster }: Instance): Place {
  return { name: component.name, namespace, cluster };
}

function keyOf(app: App, { name, namespace, cluster }: Place): string {
  return JSON.stringify([cluster || LOCAL, namespace || app.metadata.namespace, name]);
}

import type { Cluster, ConditionMatch, Remedy } from './kinds.ts';

/** The actions of every Remedy that fires for the Cluster, in the order that Karmada's controller stores them. */
export function wantedActions(cluster: Cluster, remedies: Remedy[]): string[] {
  if (cluster.metadata.deletionTimestamp) return cluster.status?.remedyActions ?? [];
  const firing = remedies.filter((remedy) => selects(remedy, cluster) && isTriggered(remedy, cluster));
  return [...new Set(firing.flatMap((remedy) => remedy.spec.actions ?? []))].sort(byUtf8);
}

export function hasActions(cluster: Cluster, actions: string[]): boolean {
  const stored = cluster.status?.remedyActions ?? [];
  return stored.length === actions.length && stored.every((action, index) => action === actions[index]);
}

/**
 * Karmada's field descriptions say that an empty affinity or match list means "always", and its controller treats
 * them as "never". We follow the controller: otherwise a dormant Remedy would cut traffic on the day of the switch.
 */
export function dormancyWarnings({ metadata, spec }: Remedy): string[] {
  const warnings: string[] = [];
  if (spec.clusterAffinity && !spec.clusterAffinity.clusterNames?.length) {
    warnings.push(`Remedy ${metadata.name} selects no Cluster: spec.clusterAffinity is empty; remove it to select all`);
  }
  if (spec.decisionMatches?.length === 0) {
    warnings.push(`Remedy ${metadata.name} never fires: spec.decisionMatches is empty; remove it to fire always`);
  }
  return warnings;
}

function selects({ spec: { clusterAffinity } }: Remedy, cluster: Cluster): boolean {
  return !clusterAffinity || (clusterAffinity.clusterNames ?? []).includes(cluster.metadata.name);
}

function isTriggered({ spec: { decisionMatches } }: Remedy, cluster: Cluster): boolean {
  return !decisionMatches || decisionMatches.some(({ clusterConditionMatch: match }) => match && holds(match, cluster));
}

function holds({ conditionType, operator, conditionStatus }: ConditionMatch, cluster: Cluster): boolean {
  const condition = cluster.status?.conditions?.find(({ type }) => (type ?? '') === conditionType);
  if (!condition) return false;
  const isEqual = (condition.status ?? '') === conditionStatus;
  return operator === 'Equal' ? isEqual : !isEqual;
}

/** Go's order. JavaScript's own compares UTF-16 units, and the two controllers would undo each other's writes. */
function byUtf8(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}

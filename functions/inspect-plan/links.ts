// Plans and rules point at each other with link labels: `kubeeye.kubesphere.io/<name>: <name>`.
import type { KubeObject } from 'zeroloop';
import { LONGEST_LABEL, type Plan, PREFIX } from './kinds.ts';

const RULE_COUNT = `${PREFIX}join-rule-num`;
const PLAN_COUNT = `${PREFIX}join-plan-num`;

export function linksOf({ metadata }: KubeObject): string[] {
  return Object.entries(metadata.labels ?? {}).flatMap(([key, value]) => (key === PREFIX + value ? [value] : []));
}

function hasLink({ metadata }: KubeObject, name: string): boolean {
  return metadata.labels?.[PREFIX + name] === name;
}

/** Whether a link must be added or removed. One whose key is too long, or holds someone else's value, cannot be added. */
export function isLinkWrong(object: KubeObject, name: string, wanted: boolean): boolean {
  if (!wanted) return hasLink(object, name);
  return name.length <= LONGEST_LABEL && object.metadata.labels?.[PREFIX + name] === undefined;
}

/** Whether a rule shows that it has counted a plan. A count that its own links belie is one of KubeEye's. */
export function isCounted(rule: KubeObject, plan: string, isNamed: boolean): boolean {
  return isNamed && hasLink(rule, plan) && Number(rule.metadata.annotations?.[PLAN_COUNT]) === linksOf(rule).length;
}

/** The merge patch for a plan, given those of its rules that exist. */
export function planPatch(plan: Plan, rules: string[]): object {
  return patchOf(plan, rules, { [RULE_COUNT]: String(plan.spec?.ruleNames?.length ?? 0) });
}

/** The merge patch for a rule, given the live plans that name it. A rule that was never used gets no count. */
export function rulePatch(rule: KubeObject, plans: string[]): object {
  const wasUsed = rule.metadata.annotations?.[PLAN_COUNT] !== undefined || linksOf(rule).length > 0;
  return plans.length > 0 || wasUsed ? patchOf(rule, plans, { [PLAN_COUNT]: String(plans.length) }) : {};
}

function patchOf(object: KubeObject, names: string[], annotations: Record<string, string>): object {
  const wanted = new Set(names);
  const changes = [...names, ...linksOf(object)]
    .filter((name) => isLinkWrong(object, name, wanted.has(name)))
    .map((name) => [PREFIX + name, wanted.has(name) ? name : null]);
  return { metadata: { annotations, ...(changes.length > 0 && { labels: Object.fromEntries(changes) }) } };
}

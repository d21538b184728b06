// Keeps plans and rules cross-labelled. A count is always taken afresh from the plans, never moved by one.
import { type Api, ApiError, type Context, isDnsSubdomain, type KubeObject, type ObjectKey } from 'zeroloop';
import { FINALIZER, InspectPlan, InspectRule, LONGEST_LABEL, namesIn, type Plan, PREFIX } from './kinds.ts';
import { isCounted, isLinkWrong, linksOf, planPatch, rulePatch } from './links.ts';

const RECOUNT_ROUNDS = 5;
const CROWD = 10;

/** Corrects a plan's links and its rules' counts. A failure is returned, not thrown, so that it never stops a run. */
export async function linkRules(read: Plan, { api, events }: Context): Promise<{ plan: Plan; failure?: string }> {
  const { name } = read.metadata;
  const named = namesIn(read.spec, 'ruleNames');
  let plan = read;
  try {
    const rules = await rulesOf(api, name, [...named, ...linksOf(read)]);
    const existing = rules.map((rule) => rule.metadata.name).filter((rule) => named.has(rule));
    plan = await api.patch(InspectPlan, read, planPatch(read, existing));
    await recount(
      api,
      rules.filter((rule) => !isCounted(rule, name, named.has(rule.metadata.name))),
    );
    for (const missing of [...named].filter((rule) => !existing.includes(rule))) {
      const message = `spec.ruleNames: there is no InspectRule ${JSON.stringify(missing.slice(0, 253))}`;
      await events.warning(read, 'RuleNotFound', message);
    }
    return { plan };
  } catch (error) {
    if (isConflict(error) || !(error instanceof Error)) throw error;
    return { plan, failure: `rule links and counts are not up to date: ${error.message}` };
  }
}

/** Takes a plan that is being deleted, or is gone, out of the counts. */
export async function unlinkRules(api: Api, name: string, plan?: KubeObject): Promise<void> {
  const known = plan ? [...namesIn(plan.spec, 'ruleNames'), ...linksOf(plan)] : [];
  try {
    await recount(api, await rulesOf(api, name, known));
  } catch (error) {
    // KubeEye is being uninstalled, and its rules have gone first.
    if (!(error instanceof ApiError && error.isKindMissing)) throw error;
  }
}

/** Repairs every rule from one list of plans, including those that no plan leads to any more. */
export async function recountAllRules({ api, warn }: Context): Promise<void> {
  try {
    await recount(api, await api.list(InspectRule));
  } catch (error) {
    // One rule that may not be written must not fail every sweep.
    if (!(error instanceof ApiError) || error.isTransient) throw error;
    warn(`rule counts are not up to date: ${error.message}`);
  }
}

/**
 * Recounts a rule that changed, and returns the plans whose link to it is wrong. The echo of our own write comes here
 * too: that is what corrects a count taken from a list of plans that went stale before it was written.
 */
export async function followRule(api: Api, name: string, rule: KubeObject | undefined): Promise<ObjectKey[]> {
  const plans = await livePlans(api);
  if (rule) await recount(api, [rule], plans);
  const wrong = plans.filter(({ plan, rules }) => isLinkWrong(plan, name, rule !== undefined && rules.has(name)));
  // A plan without our finalizer has its first pass still to come. Waking a crowd of those on each echo is quadratic.
  return wrong
    .filter(({ plan }) => wrong.length <= CROWD || plan.metadata.finalizers?.includes(FINALIZER))
    .map(({ plan }) => ({ name: plan.metadata.name }));
}

/** The rules that link to a plan, and those of `names` that exist. Any rule may count a plan too long to link. */
async function rulesOf(api: Api, plan: string, names: string[]): Promise<KubeObject[]> {
  if (plan.length > LONGEST_LABEL) return api.list(InspectRule);
  const linked = await api.list(InspectRule, { labels: { [PREFIX + plan]: plan } });
  const others = [...new Set(names)].filter((name) => !linked.some((rule) => rule.metadata.name === name));
  return [...linked, ...(await getRules(api, others))];
}

async function getRules(api: Api, names: string[]): Promise<KubeObject[]> {
  const rules: KubeObject[] = [];
  for (const name of names.filter(isDnsSubdomain)) {
    const rule = await api.get(InspectRule, { name });
    if (rule) rules.push(rule);
  }
  return rules;
}

interface LivePlan {
  plan: KubeObject;
  rules: Set<string>;
}

async function livePlans(api: Api): Promise<LivePlan[]> {
  const plans: LivePlan[] = [];
  for await (const { apiVersion, kind, metadata, spec } of api.each(InspectPlan.unchecked)) {
    if (metadata.deletionTimestamp) continue;
    // Only what counting needs is kept, so that memory does not grow with the plans' histories.
    const plan = { apiVersion, kind, metadata: { ...metadata, managedFields: undefined, annotations: undefined } };
    plans.push({ plan, rules: namesIn(spec, 'ruleNames') });
  }
  return plans;
}

/** The plans must be listed after the rules were read. Every rule is tried before the first failure is thrown. */
async function recount(api: Api, read: KubeObject[], listed?: LivePlan[]): Promise<void> {
  const failures: unknown[] = [];
  let rules = read;
  for (let round = 0; rules.length > 0 && round < RECOUNT_ROUNDS; round++) {
    const plans = (round === 0 && listed) || (await livePlans(api));
    const contended: string[] = [];
    for (const rule of rules) {
      const users = plans.filter(({ rules }) => rules.has(rule.metadata.name)).map(({ plan }) => plan.metadata.name);
      try {
        await api.patch(InspectRule, rule, rulePatch(rule, users));
      } catch (error) {
        if (isConflict(error)) contended.push(rule.metadata.name);
        else failures.push(error);
      }
    }
    rules = await getRules(api, contended);
  }
  if (failures.length > 0) throw failures[0];
  if (rules[0]) throw new Error(`InspectRule ${rules[0].metadata.name} keeps changing`);
}

function isConflict(error: unknown): boolean {
  return error instanceof ApiError && error.isConflict;
}

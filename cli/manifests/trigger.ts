import { groupOf, type KindNames } from '../../shared/api/kind.ts';
import type { FunctionDefinition } from '../../shared/function.ts';

/** No other dialect can ask whether an attribute is absent. */
const UNADDRESSED = 'NOT (EXISTS function)';

/** The dialects of a Trigger's `filters`. `not` and `suffix` come only from users' patches. */
export type Filter =
  | { exact: Record<string, string> }
  | { prefix: Record<string, string> }
  | { suffix: Record<string, string> }
  | { not: Filter }
  | { all: Filter[] }
  | { any: Filter[] }
  | { cesql: typeof UNADDRESSED };

/** The default of `ZEROLOOP_DEADLINE`. */
const DEADLINE_SECONDS = 60;

/** An event may wait for one run and then have its own. */
export function answerTimeoutSeconds(deadlineSeconds: number = DEADLINE_SECONDS): number {
  return 2 * deadlineSeconds + 10;
}

export const ANSWER_TIMEOUT_SECONDS = answerTimeoutSeconds();

interface Delivery {
  retry: number;
  backoffPolicy: 'exponential';
  backoffDelay: string;
  timeout: string;
}

/** Waits 1, 2, 4 ... 128 s, about four minutes in all; a longer outage is left to the sweep. */
export function deliveryOf(deadlineSeconds?: number): Delivery {
  return {
    retry: 8,
    backoffPolicy: 'exponential',
    backoffDelay: 'PT1S',
    // Longer than the Service's, so that a retry does not join an attempt that is still running.
    timeout: `PT${answerTimeoutSeconds(deadlineSeconds) + 50}S`,
  };
}

export const DELIVERY = deliveryOf();

/** Passes events addressed to the instance, and the ApiServerSource's for the function's kinds. A relay addresses its own. */
export function filtersOf(definition: FunctionDefinition, instance: string = definition.name): Filter[] {
  const kinds = [definition.for, ...(definition.watches ?? []).map((watch) => watch.kind)];
  const distinct = new Map(kinds.map((kind) => [`${groupOf(kind.apiVersion)}/${kind.kind}`, kind]));
  const changes: Filter = {
    all: [
      { prefix: { type: 'dev.knative.apiserver.' } },
      { any: [...distinct.values()].map(isKind) },
      { cesql: UNADDRESSED },
    ],
  };
  return [{ any: [{ exact: { function: instance } }, changes] }];
}

/** Whether a Trigger with these filters delivers an event with these attributes and extensions. */
export function passes(filters: Filter[], attributes: Record<string, unknown>): boolean {
  return filters.every((filter) => {
    if ('all' in filter) return passes(filter.all, attributes);
    if ('any' in filter) return filter.any.some((inner) => passes([inner], attributes));
    if ('not' in filter) return !passes([filter.not], attributes);
    if ('suffix' in filter) {
      return Object.entries(filter.suffix).every(([name, end]) => String(attributes[name] ?? '').endsWith(end));
    }
    if ('cesql' in filter) return attributes.function === undefined;
    if ('exact' in filter) return Object.entries(filter.exact).every(([name, value]) => attributes[name] === value);
    return Object.entries(filter.prefix).every(([name, start]) => String(attributes[name] ?? '').startsWith(start));
  });
}

function isKind({ apiVersion, kind }: KindNames): Filter {
  const group = groupOf(apiVersion);
  const inGroup: Filter = group ? { prefix: { apiversion: `${group}/` } } : { exact: { apiversion: apiVersion } };
  return { all: [{ exact: { kind } }, inGroup] };
}

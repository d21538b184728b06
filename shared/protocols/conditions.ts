import { timestamp } from '../time/timestamp.ts';

export interface Condition {
  type: string;
  status: string;
  reason?: string | undefined;
  message?: string | undefined;
  observedGeneration?: number | undefined;
  lastTransitionTime?: string | undefined;
}

/** The API server allows 32,768 bytes, and refuses the whole status for one more. */
const LONGEST_MESSAGE_BYTES = 32_000;

/**
 * `conditions` with each of `wanted` in place of those of its type. Other types stay, and `lastTransitionTime` moves
 * only with `status`, so that the same facts give the same list.
 */
export function withConditions(conditions: Condition[] | undefined, wanted: Condition[], now: Date): Condition[] {
  const byType = new Map((conditions ?? []).map((condition) => [condition.type, condition]));
  for (const condition of wanted) {
    const old = byType.get(condition.type);
    const lastTransitionTime = (old?.status === condition.status && old.lastTransitionTime) || timestamp(now);
    byType.set(condition.type, {
      ...condition,
      message: condition.message && shorten(condition.message),
      lastTransitionTime,
    });
  }
  return [...byType.values()];
}

function shorten(message: string): string {
  const bytes = Buffer.from(message);
  return bytes.length <= LONGEST_MESSAGE_BYTES
    ? bytes.toString()
    : `${bytes.toString('utf8', 0, LONGEST_MESSAGE_BYTES)}…`;
}

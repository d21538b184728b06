import * as z from 'zod/mini';
import type { HttpAnswer } from '../../shared/connection/connection.ts';
import { paint, printable, refText, relativeTime } from '../kit/index.ts';

const text = z.optional(z.string());
const ref = { kind: z.string(), namespace: text, name: z.string() };
const Result = z.looseObject({
  function: z.string(),
  object: z.nullish(z.looseObject(ref)),
  outcome: z.string(),
  reason: text,
  wakeAt: text,
  count: z.optional(z.number()),
  writes: z.array(z.looseObject({ verb: z.string(), ...ref })),
});
const Problem = z.object({ detail: z.string() });
const ApiStatus = z.object({ kind: z.literal('Status'), message: z.string() });

export type Result = z.infer<typeof Result>;

/** `undefined` if the event was taken without a result, as a Broker does. Throws if it was not taken. */
export function resultOf({ status, body }: HttpAnswer): Result | undefined {
  const parsed = jsonOrUndefined(body);
  if (status >= 200 && status < 300) {
    if (body.trim() === '') return undefined;
    const { data } = Result.safeParse(parsed);
    if (data) return data;
    throw new Error(`the answer (${status}) is not a zeroloop function's; check the address`);
  }
  const refusal = ApiStatus.safeParse(parsed).data?.message;
  if (refusal) {
    const mend = status === 404 ? '; if Knative Serving is in another namespace, give --serving-namespace' : '';
    throw new Error(`the API server could not pass the event to Knative's activator: ${refusal}${mend}`);
  }
  const detail = Problem.safeParse(parsed).data?.detail ?? body.trim().slice(0, 300);
  const mend = status === 401 ? '; it wants a bearer token: add one to the line that --print gives with --url' : '';
  throw new Error(`the answer was ${status}${detail && `: ${detail}`}${mend}`);
}

/** Whether the function did its work. A missing or out-of-scope object is most often the sender's mistake. */
export function isSuccess({ outcome }: Result): boolean {
  return ['done', 'waiting', 'fanned-out'].includes(outcome);
}

export function linesOf(result: Result, now: Date): string[] {
  const { object, outcome, reason, wakeAt, count, writes } = result;
  const wake = new Date(wakeAt ?? Number.NaN);
  const details = [
    count !== undefined && ` to ${count} object${count === 1 ? '' : 's'}`,
    !Number.isNaN(wake.getTime()) &&
      `${outcome === 'waiting' ? ' until' : ', waking at'} ${wakeAt} (${relativeTime(wake, now)})`,
    reason && `: ${reason}`,
  ];
  const subject = object ? refText(object) : printable(result.function);
  const verdict = paint(isSuccess(result) ? 'green' : 'red', printable(outcome));
  return [
    `${subject}: ${verdict}${printable(details.filter(Boolean).join(''))}`,
    ...writes.map((write) => `  ${printable(write.verb)} ${refText(write)}`),
  ];
}

function jsonOrUndefined(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

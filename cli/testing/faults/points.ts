import { createHash } from 'node:crypto';

/** Each strikes one API call. */
const CALL_FAULTS = ['die', 'lose-answer', '409', '429', '500', 'stall'] as const;
/** Each strikes one event. */
const EVENT_FAULTS = ['drop', 'repeat', 'delay'] as const;
const SHUFFLES = 3;

export interface Fault {
  kind:
    | (typeof CALL_FAULTS)[number]
    | (typeof EVENT_FAULTS)[number]
    | 'shuffle'
    | 'expire-continue'
    | 'rotate-token'
    | 'restart';
  /** A call or an event, with its ordinal among those like it. For a shuffle, its seed. */
  at: string;
  /** Only a new process makes this call. */
  isCold?: boolean;
}

/** What undisturbed runs did. */
export interface Survey {
  coldCalls: string[];
  warmCalls: string[];
  /** With lists cut into pages of one. */
  pagedCalls: string[];
  /** Those before the sweep. */
  events: string[];
}

export function faultsOf({ coldCalls, warmCalls, pagedCalls, events }: Survey, seed: number): Fault[] {
  const writes = warmCalls.filter((call) => !call.startsWith('GET'));
  const somewhere = (kind: Fault['kind']): Fault[] =>
    shuffled(writes.length > 0 ? writes : warmCalls, `${seed} ${kind}`, String)
      .slice(0, 1)
      .map((at) => ({ kind, at }));
  return [
    ...coldCalls.flatMap((at) =>
      // A read whose answer is lost leaves nothing behind.
      CALL_FAULTS.filter((kind) => kind !== 'lose-answer' || !at.startsWith('GET')).map((kind) => ({
        kind,
        at,
        isCold: !warmCalls.includes(at),
      })),
    ),
    ...events.flatMap((at) => EVENT_FAULTS.map((kind) => ({ kind, at }))),
    ...Array.from({ length: SHUFFLES }, (_, index): Fault => ({ kind: 'shuffle', at: `${seed}.${index}` })),
    ...pagedCalls.filter((call) => call.includes('?continue')).map((at): Fault => ({ kind: 'expire-continue', at })),
    ...somewhere('rotate-token'),
    ...somewhere('restart'),
  ];
}

/** One of each kind of fault in turn, until there are enough. */
export function sampleOf(faults: Fault[], size: number, seed: string): Fault[] {
  const seen = new Map<string, number>();
  const kinds = shuffled([...new Set(faults.map(({ kind }) => kind))], seed, String);
  return shuffled(faults, seed, ({ kind, at }) => `${kind} ${at}`)
    .map((fault) => {
      const round = seen.get(fault.kind) ?? 0;
      seen.set(fault.kind, round + 1);
      return { fault, rank: round * kinds.length + kinds.indexOf(fault.kind) };
    })
    .sort((a, b) => a.rank - b.rank)
    .slice(0, size)
    .map(({ fault }) => fault);
}

export function shuffled<T>(items: T[], seed: string, nameOf: (item: T) => string): T[] {
  const rank = (item: T): string =>
    createHash('sha256')
      .update(`${seed} ${nameOf(item)}`)
      .digest('hex');
  return items.toSorted((a, b) => rank(a).localeCompare(rank(b)));
}

/** Names each thing by how many like it came before, which holds even where calls overlap. */
export function numbered(names: string[], name: string): string {
  const label = `${name} #${names.filter((earlier) => earlier.startsWith(`${name} #`)).length + 1}`;
  names.push(label);
  return label;
}

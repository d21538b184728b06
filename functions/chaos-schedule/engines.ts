import { fitName, type NewObject } from 'zeroloop';
import type { Engine, Schedule, Status } from './kinds.ts';

// Litmus's operator uses an engine's name as a label value.
const LONGEST_NAME = 63;
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** Without a slot, the name of the one engine of a `now` or `once` schedule. */
export function engineName({ metadata }: Schedule, slot?: Date): string {
  return fitName(metadata.name, slot ? `-${slot.getTime() / 1000}` : '', LONGEST_NAME);
}

/** The slot in the name of a repeating schedule's engine. Litmus's own scheduler does not shorten names. */
export function slotInName(schedule: Schedule, name: string): Date | undefined {
  const seconds = /-(\d{1,11})$/.exec(name)?.[1];
  if (!seconds) return undefined;
  const slot = new Date(Number(seconds) * 1000);
  return name === engineName(schedule, slot) || name === `${schedule.metadata.name}-${seconds}` ? slot : undefined;
}

export function slotOf(schedule: Schedule, { metadata }: Engine): Date {
  return slotInName(schedule, metadata.name) ?? new Date(metadata.creationTimestamp);
}

export function oldestFirst(schedule: Schedule, engines: Engine[]): Engine[] {
  return engines
    .map((engine) => ({ engine, slot: slotOf(schedule, engine).getTime() }))
    .sort((a, b) => a.slot - b.slot)
    .map(({ engine }) => engine);
}

export function newEngine({ metadata, spec }: Schedule, name: string): NewObject {
  const { [LAST_APPLIED]: _, ...annotations } = metadata.annotations ?? {};
  return {
    metadata: { name, labels: { ...metadata.labels, app: 'chaos-engine', chaosUID: metadata.uid }, annotations },
    spec: { ...spec?.engineTemplateSpec, engineState: 'active' },
  };
}

/** The operator never starts an engine that is told to stop before it has a status. */
export function isAborted({ spec, status }: Engine): boolean {
  return status?.engineStatus ? status.engineStatus === 'stopped' : spec?.engineState === 'stop';
}

export function isFinished(engine: Engine): boolean {
  return engine.status?.engineStatus === 'completed' || isAborted(engine);
}

/**
 * Whether a slow pass has created the latest engine again after its deletion. That pass began before the first one
 * existed, so it cannot be later than the deadline; both times are the API server's, cut to the second.
 */
export function isRevenant({ metadata }: Engine, status: Status, deadlineMs: number): boolean {
  const first = status.zeroloop?.lastEngine;
  if (first?.name !== metadata.name || first.uid === metadata.uid) return false;
  return Date.parse(metadata.creationTimestamp) <= Date.parse(first.creationTimestamp) + deadlineMs + 1000;
}

/** The latest engine stays even at a limit of 0: if status is wiped, nothing else shows that its slot has run. */
export function surplusOf(schedule: Schedule, engines: Engine[], limit: number): Engine[] {
  const staying = engines.filter(({ metadata }) => !metadata.deletionTimestamp);
  const sorted = oldestFirst(schedule, staying);
  const finished = sorted.filter(isFinished);
  return finished.slice(0, Math.max(0, finished.length - limit)).filter((engine) => engine !== sorted.at(-1));
}

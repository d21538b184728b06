// Reads what a schedule asks for, from its spec and annotations, or says what is wrong with it.
import { InvalidCron, parseCronField, parseDuration, parseTimeZone, type TimeZone } from 'zeroloop';
import type { RepeatSpec, Schedule } from './kinds.ts';
import { type Repetition, type Slots, slotsOf } from './slots.ts';

const REPEAT = 'spec.schedule.repeat';
const INTERVAL = `${REPEAT}.properties.minChaosInterval`;
const HOURS = `${REPEAT}.workHours.includedHours`;
const DAYS = `${REPEAT}.workDays.includedDays`;

/** `now` and `once`. */
export interface SingleRun {
  slot: Date;
  notBefore: Date | undefined;
}

export interface Terms {
  timing: SingleRun | Slots;
  startingDeadlineMs: number | undefined;
  historyLimit: number | undefined;
}

/** Begins with the field's name. */
export interface Invalid {
  problem: string;
}

class InvalidField extends Error {
  constructor(field: string, why: string) {
    super(`${field}: ${why}`);
  }
}

export async function termsOf(schedule: Schedule, defaultZone: string): Promise<Terms | Invalid> {
  function annotation<T>(name: string, parse: (text: string) => T | undefined, expected: string): T | undefined {
    const text = schedule.metadata.annotations?.[`zeroloop.dev/${name}`];
    const value = text === undefined ? undefined : parse(text);
    if (text === undefined || value !== undefined) return value;
    throw new InvalidField(`annotation zeroloop.dev/${name}`, `must be ${expected}`);
  }
  try {
    const zone =
      annotation('timezone', parseTimeZone, 'an IANA time zone, such as Europe/Berlin') ?? parseTimeZone(defaultZone);
    if (!zone) throw new Error(`the default time zone ${defaultZone} is unknown`);
    return {
      startingDeadlineMs: annotation('starting-deadline', parseDeadline, 'a duration of 1s or more, such as 10m'),
      historyLimit: annotation('history-limit', parseCount, 'a whole number, 0 or more'),
      timing: await timingOf(schedule, zone),
    };
  } catch (error) {
    if (error instanceof InvalidField) return { problem: error.message };
    throw error;
  }
}

async function timingOf({ metadata, spec }: Schedule, zone: TimeZone): Promise<SingleRun | Slots> {
  const { now, once, repeat } = spec?.schedule ?? {};
  if ([now, once, repeat].filter((mode) => mode !== undefined).length !== 1) {
    throw new InvalidField('spec.schedule', 'needs exactly one of now, once and repeat');
  }
  const created = new Date(metadata.creationTimestamp);
  if (repeat) return slotsOf(repetitionOf(repeat, created, zone));
  if (now) return { slot: created, notBefore: undefined };
  if (!once) throw new InvalidField('spec.schedule.now', 'must be true; to hold a schedule, set scheduleState to halt');
  if (!once.executionTime) throw new InvalidField('spec.schedule.once.executionTime', 'is required');
  const notBefore = wholeSecond(once.executionTime);
  return { slot: notBefore > created ? notBefore : created, notBefore };
}

function repetitionOf(repeat: RepeatSpec, created: Date, zone: TimeZone): Repetition {
  const { startTime, endTime } = repeat.timeRange ?? {};
  const start = startTime ? wholeSecond(startTime) : created;
  const interval = intervalOf(repeat);
  const hours = repeat.workHours ? (repeat.workHours.includedHours ?? '') : '*';
  valuesOf(hours, 'hour', HOURS);
  if ('hours' in interval && hours.includes('/')) {
    throw new InvalidField(HOURS, 'cannot have a step together with everyNthHour');
  }
  return {
    start: start > created ? start : created,
    end: endTime ? new Date(endTime) : undefined,
    zone,
    hourItems: [...new Set(hours.split(','))].map((item) => parseCronField(item, 'hour')),
    weekdays: valuesOf(repeat.workDays ? (repeat.workDays.includedDays ?? '') : '*', 'weekday', DAYS),
    interval,
  };
}

function intervalOf({ properties }: RepeatSpec): Repetition['interval'] {
  const given = properties?.minChaosInterval ?? {};
  if (typeof given === 'string') {
    // The form that Litmus stored until 2021.
    const [, count, unit] = /^(\d+)([mh])$/.exec(given) ?? [];
    if (!count) throw new InvalidField(INTERVAL, 'as text, must be whole minutes or hours, such as 10m or 2h');
    const n = atLeastOne(Number(count), INTERVAL);
    return unit === 'm' ? { minutes: n } : { hours: n, atMinute: 0 };
  }
  const { minute, hour } = given;
  if (minute && !hour) return { minutes: atLeastOne(minute.everyNthMinute, `${INTERVAL}.minute.everyNthMinute`) };
  if (minute || !hour) throw new InvalidField(INTERVAL, 'needs exactly one of minute and hour');
  const atMinute = Number(hour.minuteOfTheHour ?? 0);
  if (atMinute < 0 || atMinute > 59) throw new InvalidField(`${INTERVAL}.hour.minuteOfTheHour`, 'must be within 0-59');
  return { hours: atLeastOne(hour.everyNthHour, `${INTERVAL}.hour.everyNthHour`), atMinute };
}

function atLeastOne(value: number | bigint | undefined, field: string): number {
  if (value === undefined || value < 1) throw new InvalidField(field, 'must be 1 or more');
  return Number(value);
}

function valuesOf(text: string, name: 'hour' | 'weekday', field: string): number[] {
  try {
    const values = parseCronField(text, name);
    if (values.length > 0) return values;
  } catch (error) {
    throw error instanceof InvalidCron ? new InvalidField(field, error.message) : error;
  }
  throw new InvalidField(field, `names no ${name}`);
}

function parseDeadline(text: string): number | undefined {
  const ms = parseDuration(text) ?? 0;
  return ms >= 1000 ? ms : undefined;
}

function parseCount(text: string): number | undefined {
  return /^\d+$/.test(text) ? Number(text) : undefined;
}

/** Rounded up, since status and engine names hold whole seconds and a run must not come early. */
function wholeSecond(time: string): Date {
  return new Date(Math.ceil(Date.parse(time) / 1000) * 1000);
}

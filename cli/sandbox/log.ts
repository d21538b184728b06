import { styleText } from 'node:util';
import { keyText, type ObjectRef } from '../../shared/api/kind.ts';
import { printable } from '../kit/output.ts';
import type { Notice, Run } from './notice.ts';

type Colour = 'green' | 'cyan' | 'yellow' | 'red' | 'magenta' | 'gray';
type Entry = [colour: Colour, word: string, text: string, ...details: string[]];

const OUTCOME_COLOURS: Record<string, Colour> = { done: 'green', waiting: 'cyan', stalled: 'yellow', failed: 'red' };
const TYPE_PREFIX = /^dev\.(knative\.(apiserver\.ref|sources)|zeroloop)\./;
const WORD_WIDTH = 'fanned-out'.length;

export function objectText(object: ObjectRef): string {
  return `${object.kind} ${keyText(object)}`;
}

/** The run on one line. */
export function runText(run: Run): string {
  const [, outcome, ...rest] = runEntry(run, new Date(run.time));
  return `${run.function} ${outcome} ${rest.join(', ')}`;
}

/** One line for the notice, and one more for each write or warning. */
export function formatNotice(notice: Notice, at: Date, look: { colour: boolean; nameWidth: number }): string {
  const paint = (colour: Colour, text: string): string =>
    look.colour ? styleText(colour, text, { validateStream: false }) : text;
  const [colour, word, text, ...details] = entryOf(notice, at);
  const time = at.toTimeString().slice(0, 8);
  const name = (notice.function ?? 'sandbox').padEnd(look.nameWidth);
  const indent = ' '.repeat(`${time} ${name} `.length + WORD_WIDTH);
  return [
    `${paint('gray', time)} ${name} ${paint(colour, word.padEnd(WORD_WIDTH))} ${printable(text)}`,
    ...details.map((detail) => `${indent}   ${paint('gray', printable(detail))}`),
  ].join('\n');
}

function entryOf(notice: Notice, at: Date): Entry {
  switch (notice.type) {
    case 'woke':
      return ['magenta', 'woke', `started in ${notice.startMs} ms`];
    case 'slept':
      return ['magenta', 'asleep', 'back at zero'];
    case 'crashed':
      return ['red', 'crashed', notice.how];
    case 'ran':
      return runEntry(notice.run, at);
    case 'printed':
      return ['gray', 'printed', notice.text];
    case 'rang':
      return ['cyan', 'ring', `PingSource ${notice.pingSource}`];
    case 'due':
      return ['cyan', 'ring', `timer of ${objectText(notice.object)}`];
    case 'reloaded':
      return ['magenta', 'reloaded', 'its source changed'];
    case 'retrying':
      return ['yellow', 'retry', `in ${notice.waitMs / 1000} s; ${notice.problem}`];
    case 'problem':
      return ['red', 'problem', notice.problem];
  }
}

function runEntry(run: Run, at: Date): Entry {
  const { object, outcome, reason, wakeAt, trigger, durationMs, writes, warnings = [] } = run;
  const facts = [object && objectText(object), reason, wakeAt && `wakes ${timeText(new Date(wakeAt), at)}`];
  return [
    OUTCOME_COLOURS[outcome] ?? 'gray',
    outcome,
    `${facts.filter(Boolean).join('; ')} (${trigger.replace(TYPE_PREFIX, '')}, ${Math.round(durationMs)} ms)`.trimStart(),
    ...writes.map((write) => `${write.verb} ${objectText(write)}`),
    ...warnings.map((warning) => `warning: ${warning}`),
  ];
}

function timeText(time: Date, now: Date): string {
  const seconds = Math.max(0, Math.round((time.getTime() - now.getTime()) / 1000));
  return seconds < 120 ? `in ${seconds} s` : `at ${time.toISOString().replace('.000', '')}`;
}

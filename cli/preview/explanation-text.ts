import { paint, printable, refText, relativeTime, table } from '../kit/index.ts';
import type { Explanation } from './explain.ts';
import { isTroubled, realChanges } from './pass.ts';
import { changeText, verdictText } from './render.ts';

export function explanationText(explanation: Explanation, now: Date): string[] {
  const { object, refusals, warnings, events } = explanation;
  const changes = realChanges(explanation).map(changeText);
  const verdict = verdictText(explanation);
  const rows = (label: string, lines: string[]): string[][] => lines.map((line, index) => [index ? '' : label, line]);
  return [
    ...table([
      ['Object:', refText(object)],
      ['Function:', printable(`${explanation.function}, ${stateText(explanation)}`)],
      ['A pass now:', isTroubled(explanation) ? paint('red', verdict) : verdict],
      ...rows('It would:', changes.length > 0 ? changes : ['change nothing']),
      ...rows('Refused:', refusals.map(printable)),
      ...rows('Warnings:', warnings.map(printable)),
      ...rows('Next wake:', wakeText(explanation, now)),
      ['Events:', events.length > 0 ? '' : 'none (the server forgets them, by default after an hour)'],
    ]),
    ...table(
      events.map(({ at, type, reason, message, count }) =>
        [`  ${relativeTime(new Date(at), now)}`, type, reason, count > 1 ? `${message} (${count} times)` : message].map(
          printable,
        ),
      ),
    ),
  ];
}

function stateText({ state, problem }: Explanation): string {
  if (state === 'not-installed') return 'not installed; judged with your ZEROLOOP_* variables';
  return state === 'not-ready' ? `not ready: ${problem}` : state;
}

function wakeText({ state, nextWake, alarmAt, sweepAt, wakeAt, outcome }: Explanation, now: Date): string[] {
  if (state === 'not-installed') return ['never, until the function is installed (see zeroloop manifests)'];
  const when = (at: string): string => `${at} (${relativeTime(new Date(at), now)})`;
  const lines = [nextWake ? `${when(nextWake.at)} by ${nextWake.by}, or on a change` : 'only on a change'];
  if (alarmAt && new Date(alarmAt) < now) lines.push('the alarm is overdue; if it stays so, run zeroloop doctor');
  else if (alarmAt && nextWake?.by === 'sweep') lines.push(`its alarm is set for ${when(alarmAt)}`);
  if (wakeAt && !alarmAt) lines.push(`it wants to wake at ${wakeAt}, but no alarm is set yet`);
  if (outcome === 'ignored') lines.push('sweeps pass it over');
  else if (!sweepAt) lines.push('no sweep is scheduled; run zeroloop doctor');
  if (state === 'not-ready') lines.push('no event can be delivered while the function is not ready');
  return lines;
}

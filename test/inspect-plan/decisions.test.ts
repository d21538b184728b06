import fc from 'fast-check';
import { expect, test } from 'vitest';
import { observe, openClaims } from '../../functions/inspect-plan/ledger.ts';
import { timingOf } from '../../functions/inspect-plan/schedule.ts';
import { phaseOf, surplusOf, taskName } from '../../functions/inspect-plan/tasks.ts';

const at = (time) => time && `2025-01-15T${time}:00Z`;
const date = (time) => time && new Date(at(time));
const planOf = (spec) => ({ metadata: { name: 'p', creationTimestamp: at('08:10') }, spec });
const task = (name, time, status, spec) => ({ metadata: { name, creationTimestamp: at(time) }, status, spec });
const hourly = { schedule: '@hourly' };

test.each([
  // case, spec, last, stored next, now => slot, next
  ['an instant plan runs', {}, undefined, undefined, '12:00', '08:10', undefined],
  ['an instant plan runs once', {}, '08:10', undefined, '12:00', undefined, undefined],
  ['one runs however late', { one: at('09:00') }, undefined, undefined, '12:00', '09:00', undefined],
  ['one before creation', { one: at('01:00') }, undefined, undefined, '12:00', '08:10', undefined],
  ['one beats a bad schedule', { one: at('09:00'), schedule: '' }, undefined, undefined, '09:00', '09:00', undefined],
  ['one edited after its run', { one: at('11:00') }, '09:00', undefined, '12:00', undefined, undefined],
  ['a new cron plan runs at once', hourly, undefined, undefined, '08:11', '08:10', '09:00'],
  ['a new cron plan seen late', hourly, undefined, undefined, '10:30', '10:00', '11:00'],
  ['on the firing', hourly, '09:00', '10:00', '10:00', '10:00', '11:00'],
  ['before the firing', hourly, '09:00', '10:00', '09:59', undefined, '10:00'],
  ['an outage yields one run', hourly, '09:00', '10:00', '15:30', '15:00', '16:00'],
  ['an edit does not apply backwards', hourly, '09:00', '21:00', '15:30', undefined, '16:00'],
  ['a mended schedule waits', hourly, '09:00', undefined, '15:30', undefined, '16:00'],
  ['a slower clock keeps the next time', hourly, '10:00', '11:00', '09:59', undefined, '11:00'],
  ['@every does not drift', { schedule: '@every 25m' }, '09:00', '09:25', '09:57', '09:50', '10:15'],
  ['@every starts at creation', { schedule: '@every 25m' }, undefined, undefined, '08:12', '08:10', '08:35'],
])('%s', async (_case, spec, last, stored, now, slot, next) => {
  const status = { lastScheduleTime: at(last), nextScheduleTime: at(stored), lastTaskName: last && 'earlier' };
  const timing = await timingOf(planOf(spec), status, date(now), 'UTC');
  expect([timing.slot, timing.nextScheduleTime, timing.problem]).toEqual([date(slot), at(next), undefined]);
});

test.each([
  [undefined, 'Pending'],
  [{ status: 'Running', endTimestamp: at('09:00') }, 'Running'],
  [{ endTimestamp: at('09:00') }, 'Failed'],
  [{ endTimestamp: at('09:00'), jobPhase: [{ phase: 'Succeeded' }, { phase: 'Failed' }] }, 'Failed'],
  [{ endTimestamp: at('09:00'), jobPhase: [{ phase: 'Succeeded' }] }, 'Succeeded'],
])('the phase of %j is %s', (status, phase) => {
  expect(phaseOf({ status })).toBe(phase);
});

test('an unlisted task becomes the latest run only if it is newer', () => {
  const status = { lastScheduleTime: at('09:00'), lastTaskName: 'gone', lastTaskStatus: 'Failed' };
  expect(observe(status, [task('old', '08:30')])).toMatchObject(status);
  expect(observe(status, [task('new', '09:30'), task('old', '08:30')])).toMatchObject({
    lastScheduleTime: at('09:30'),
    lastTaskName: 'new',
    lastTaskStatus: 'Pending',
    TaskNames: [{ name: 'old' }, { name: 'new' }],
  });
});

test('a second look changes nothing, and no claim appears or is lost', () => {
  const name = fc.constantFrom('a', 'b', 'c', 'd');
  const phase = fc.constantFrom(undefined, '', 'Pending', 'Running', 'Succeeded', 'Failed', 'Unknown');
  const made = fc.tuple(name, fc.constantFrom('08:00', '09:00'), phase).map(([n, t, status]) => task(n, t, { status }));
  const status = fc.record({ lastTaskName: name, TaskNames: fc.array(fc.record({ name, taskStatus: phase })) });
  const tasks = fc.uniqueArray(made, { selector: ({ metadata }) => metadata.name });
  const property = fc.property(status, tasks, (status, tasks) => {
    const once = observe(status, tasks);
    expect(observe(once, tasks)).toEqual(once);
    const isSettled = (n) =>
      tasks.some((t) => t.metadata.name === n) || status.TaskNames.some((e) => e.name === n && e.taskStatus);
    expect(openClaims(once)).toEqual([...new Set(openClaims(status))].filter((n) => !isSettled(n)));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('task names are valid, fit in 42 characters, and keep plans apart', () => {
  expect(taskName('nightly', date('09:05'), 2)).toBe('nightly-20250115-09-05-2');
  const plan = fc.stringMatching(/^[a-z]{15,24}[.-][a-z]{1,35}$/, { size: 'max' });
  const property = fc.property(plan, fc.integer({ min: 1, max: 200 }), (name, attempt) => {
    const [a, b] = ['a', 'b'].map((last) => taskName(name + last, date('09:05'), attempt));
    expect(a).toMatch(/^(?=.{1,42}$)[a-z0-9]+([.-][a-z0-9]+)*$/);
    expect(a).not.toBe(b);
  });
  fc.assert(property, { seed: 1 });
});

test('a running task is spared until its time-out, or ten minutes if that is unreadable', () => {
  const running = { status: 'Running' };
  const tasks = [
    task('expired', '08:00', running, { timeout: '30m' }),
    task('patient', '08:01', running, { timeout: '2h' }),
    task('pending', '08:54'),
    task('vague', '08:55', running, { timeout: 'a while' }),
    task('newest', '08:59'),
  ];
  const surplus = (maxTasks) => surplusOf(planOf({ maxTasks }), observe({}, tasks), tasks, date('09:00'));
  expect(surplus(1)).toEqual({ old: [tasks[0], tasks[2]], later: [date('10:01'), date('09:05')] });
  for (const all of [undefined, 0, -1, 5, 2n ** 62n]) expect(surplus(all)).toEqual({ old: [], later: [] });
});

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ApplicationError } from '../../functions/application/model.ts';
import { advance } from '../../functions/application/workflow/engine.ts';
import { afterAttempt } from '../../functions/application/workflow/progress.ts';
import { newRun } from '../../functions/application/workflow/run.ts';
import { ApiError } from '../../shared/index.ts';
import { allSteps, group, note, plan, say, statesOf, step, vela } from './workflow-fixtures.ts';

const START = new Date('2030-01-01T00:00:00Z');
const at = (seconds) => new Date(+START + seconds * 1000);
const gate = (name, more = {}) => step(name, 'suspend', {}, more);
const timer = (name, duration, more = {}) => step(name, 'suspend', { duration }, more);

/** A run in which steps named `slow…` wait, those named `bad…` throw, and an `if` holds unless it ends in `false`. */
function start(steps, mode = 'StepByStep', hasTime = () => true) {
  const workflow = plan({ components: [], workflow: { mode: { steps: mode }, steps } });
  const world = {
    run: newRun(workflow, 'v1', START),
    tried: [],
    async pass(seconds = 0) {
      const result = await advance(workflow, world.run, {
        runId: 'run',
        now: at(seconds),
        hasTime,
        publish: async () => new Map(),
        holds: async (one) => !one.if.endsWith('false'),
        async gate(one, { lastExecuteTime }) {
          const { message, durationMs } = one.gate(one.properties);
          return { message, until: durationMs && new Date(Date.parse(lastExecuteTime) + durationMs) };
        },
        async run({ name }) {
          world.tried.push(name);
          if (name.startsWith('bad')) throw new ApplicationError('wrong');
          return name.startsWith('slow') ? { state: 'waiting', message: 'not yet' } : { state: 'succeeded' };
        },
      });
      world.run = JSON.parse(JSON.stringify(result.run));
      return { ...result, states: statesOf(world.run) };
    },
    do(command, name = '') {
      world.run = vela[command](world.run, name);
    },
  };
  return world;
}

describe('what follows a step', () => {
  test('that timed out: only what asks to, or depends on others', async () => {
    const world = start([
      say('first'),
      say('slow', { timeout: '10s' }),
      say('plain'),
      say('always', { if: 'always' }),
      say('asks', { if: 'true' }),
      say('elsewhere', { dependsOn: ['first'] }),
      say('cleans', { if: 'always', dependsOn: ['slow'] }),
      say('indirect', { dependsOn: ['cleans'] }),
    ]);
    expect((await world.pass()).dueAt).toEqual(at(10));
    expect((await world.pass(9)).states.slow).toBe('running');
    const { states, run } = await world.pass(10);
    expect(Object.keys(states).filter((name) => states[name] === 'skipped')).toEqual(['plain', 'indirect']);
    expect([states.slow, run.status]).toEqual(['Timeout', 'failed']);
  });

  test('that was skipped: the next in order, but not what depends on it', async () => {
    const { states, run } = await start([say('a', { if: 'false' }), say('b'), say('c', { dependsOn: ['a'] })]).pass();
    expect([states, run.status]).toEqual([{ a: 'skipped', b: 'succeeded', c: 'skipped' }, 'succeeded']);
  });

  test.each([
    ['the command', (world) => world.do('terminate')],
    ['the flag alone', (world) => Object.assign(world.run, { terminated: true })],
  ])('that was terminated by %s: only the clean-up, which may take its time', async (_, terminate) => {
    const world = start([gate('g'), say('plain'), say('prod', { if: 'true' }), timer('tidy', '5s', { if: 'always' })]);
    await world.pass();
    terminate(world);
    await world.pass(1);
    expect((await world.pass(2)).states).toEqual({
      g: 'Terminate',
      plain: 'skipped',
      prod: 'skipped',
      tidy: 'suspending',
    });
    expect((await world.pass(6)).run).toMatchObject({ status: 'terminated', finished: true });
    expect(world.tried).toEqual(['tidy']);
  });
});

describe('groups', () => {
  test('a time-out ends the sub-steps, and a skip reaches even `always`', async () => {
    const world = start([
      group('off', [say('x', { if: 'always' })], { if: 'false' }),
      group('g', [say('a'), say('slow'), say('b')], { mode: 'StepByStep', timeout: '5s' }),
    ]);
    expect((await world.pass()).states).toEqual({
      off: 'skipped',
      x: 'skipped',
      g: 'running',
      a: 'succeeded',
      slow: 'running',
    });
    expect((await world.pass(5)).states).toMatchObject({ g: 'Timeout', a: 'succeeded', slow: 'Timeout', b: 'skipped' });
  });

  test('a sub-step waits for one of another group, and can time out meanwhile', async () => {
    const world = start([group('g', [gate('a')]), group('h', [say('b', { dependsOn: ['a'], timeout: '1m' })])], 'DAG');
    expect(await world.pass()).toMatchObject({
      dueAt: at(60),
      states: { g: 'suspending', h: 'running', b: 'pending' },
    });
    expect((await world.pass(60)).states).toMatchObject({ a: 'suspending', h: 'Timeout', b: 'Timeout' });
  });

  test('resuming does not approve a gate that was still pending', async () => {
    const world = start([group('g', [gate('a'), gate('b', { dependsOn: ['a'] })])]);
    await world.pass();
    world.do('resume');
    expect(statesOf(world.run).b).toBe('running');
    expect((await world.pass(1)).states).toEqual({ g: 'suspending', a: 'succeeded', b: 'suspending' });
  });
});

describe('suspending', () => {
  test('one of two gates can be resumed, and the flag alone opens neither', async () => {
    const world = start([gate('a'), gate('b'), say('c', { dependsOn: ['a'] })], 'DAG');
    await world.pass();
    world.run.suspend = false;
    expect((await world.pass(1)).states).toEqual({ a: 'suspending', b: 'suspending', c: 'pending' });
    world.do('resume', 'a');
    expect(await world.pass(2)).toMatchObject({ run: { suspend: true }, states: { b: 'suspending', c: 'succeeded' } });
  });

  test('a late pass neither loses an approval nor fails a wait that ended in time', async () => {
    const world = start(
      [gate('a', { timeout: '1m' }), timer('b', '1m', { timeout: '2m' }), timer('c', '2m', { timeout: '1m' })],
      'DAG',
    );
    await world.pass();
    world.do('resume', 'a');
    expect((await world.pass(999)).states).toEqual({ a: 'succeeded', b: 'succeeded', c: 'Timeout' });
  });

  test('a run on hold tries nothing, but its time-outs go on', async () => {
    const world = start([say('slow', { timeout: '1m' }), say('after', { if: 'always' })]);
    await world.pass();
    world.do('suspend');
    expect(await world.pass(1)).toMatchObject({ dueAt: at(60), run: { status: 'suspending' } });
    expect((await world.pass(60)).states).toEqual({ slow: 'Timeout' });
    expect(world.tried).toEqual(['slow']);
    world.do('resume');
    expect((await world.pass(61)).states.after).toBe('succeeded');
  });
});

test('a failed run that is reopened from a step goes on from there', async () => {
  const world = start([say('a'), gate('b', { timeout: '1s' }), say('c')]);
  await world.pass();
  await world.pass(1);
  Object.assign(world.run, { finished: false, terminated: false, steps: world.run.steps.slice(0, 1) });
  expect((await world.pass(9)).states).toEqual({ a: 'succeeded', b: 'suspending' });
  expect([world.tried, world.run.endTime]).toEqual([['a'], undefined]);
});

test('a step does not run on the null that a failed step left, however it is passed on', async () => {
  const passing = (name, from) => say(name, { inputs: [{ from }], outputs: [{ name, valueFrom: '1' }] });
  const steps = [
    gate('a', { timeout: '1s', outputs: [{ name: 'a', valueFrom: '1' }] }),
    passing('b', 'a'),
    passing('c', 'b'),
    say('off', { if: 'false', outputs: [{ name: 'off', valueFrom: '1' }] }),
    passing('d', 'off'),
  ];
  const world = start(steps, 'DAG');
  await world.pass();
  expect((await world.pass(1)).states).toMatchObject({ a: 'Timeout', b: 'skipped', c: 'skipped', d: 'succeeded' });
});

// The command forgets only the steps that name the failed one. With others still skipped, their objects would be collected.
test.each([
  ['has ended', []],
  ['still waits elsewhere', [gate('other')]],
])('reopening a run that %s also reopens what was skipped because of the step', async (_, more) => {
  const dependsOn = ['a'];
  const steps = [gate('a', { timeout: '1s' }), say('b', { dependsOn }), group('g', [say('c')], { dependsOn: ['b'] })];
  const mixed = group('h', [say('d'), say('e', { dependsOn })]);
  const world = start([...steps, mixed, group('off', [say('f', { dependsOn })], { if: 'false' }), ...more], 'DAG');
  await world.pass();
  await world.pass(1);
  Object.assign(world.run, { finished: false, terminated: false, steps: world.run.steps.slice(1) });
  await world.pass(2);
  const waiting = world.run;
  await world.pass(2.5);
  expect(world.run).toEqual(waiting);
  world.do('resume');
  expect((await world.pass(3)).run.status).toBe('succeeded');
  expect(world.tried.toSorted()).toEqual(expect.arrayContaining(['b', 'c', 'e']));
});

test('in any workflow, whatever people do: duplicates and early passes change nothing, and no gate opens itself', async () => {
  const modes = fc.constantFrom('DAG', 'StepByStep');
  const common = {
    needs: fc.array(fc.nat(20), { maxLength: 2 }),
    if: fc.constantFrom('', '', '', 'always', 'true', 'false'),
    timeout: fc.constantFrom('', '', '3s', '100s'),
  };
  const leaves = fc.record({ kind: fc.constantFrom('ok', 'ok', 'slow', 'bad', 'gate', 'timer'), ...common });
  const groups = fc.record({ subs: fc.array(leaves, { maxLength: 3 }), mode: modes, ...common });
  const events = fc.array(fc.constantFrom(0, 1, 7, 400, 'resume', 'resume', 'suspend', 'terminate'), { maxLength: 12 });
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.oneof(leaves, groups), { maxLength: 5 }),
      modes,
      events,
      async (nodes, mode, happenings) => {
        const names = [];
        function build({ kind = 'group', needs, subs, ...more }) {
          const given = { ...more, dependsOn: needs.flatMap((n) => names[n] ?? []) };
          const subSteps = subs?.map(build);
          const name = `${kind}${names.length}`;
          names.push(name);
          if (subSteps) return group(name, subSteps, given);
          return kind === 'timer' ? timer(name, '5s', given) : (kind === 'gate' ? gate : say)(name, given);
        }
        const world = start(nodes.map(build), mode);
        const approved = new Set();
        let now = 0;
        for (const event of [0, ...happenings]) {
          const waiting = allSteps(world.run).filter(
            ({ phase, reason }) => phase === 'suspending' && reason === 'Suspend',
          );
          if (event === 'resume') for (const { name } of waiting) approved.add(name);
          if (typeof event === 'number') now += event;
          else if (!world.run.finished) world.do(event);
          world.tried = [];
          const { dueAt, states } = await world.pass(now);
          expect(new Set(world.tried).size).toBe(world.tried.length);
          for (const name of names.filter((one) => one.startsWith('gate'))) {
            expect(states[name] === 'succeeded').toBe(approved.has(name));
          }
          expect(+(dueAt ?? Number.POSITIVE_INFINITY)).toBeGreaterThan(+at(now));
          const settled = world.run;
          const isRetrying = Object.values(states).includes('Execute');
          const justBefore = isRetrying ? now : (+(dueAt ?? at(now + 1e6)) - +START) / 1000 - 0.001;
          for (const time of [now, justBefore]) {
            await world.pass(time);
            expect(world.run).toEqual(settled);
          }
        }
      },
    ),
    { seed: 4, numRuns: 1000 },
  );
});

test('a step is tried only after all that its component depends on', async () => {
  const graphs = fc.array(fc.record({ needs: fc.array(fc.nat(7), { maxLength: 3 }), waits: fc.boolean() }), {
    maxLength: 8,
  });
  await fc.assert(
    fc.asyncProperty(graphs, async (nodes) => {
      const components = nodes.map(({ needs }, i) =>
        note(`${i}`, { dependsOn: needs.filter((n) => n < i).map(String) }),
      );
      const workflow = plan({ components: components.reverse() });
      const tried = [];
      const isEarly = [];
      async function run({ name, after }) {
        isEarly.push(after.some((needed) => !tried.includes(needed) || nodes[needed].waits));
        tried.push(name);
        return nodes[name].waits ? { state: 'waiting', message: 'not yet' } : { state: 'succeeded' };
      }
      const result = await advance(workflow, newRun(workflow, 'v1', START), {
        runId: '',
        now: START,
        hasTime: () => true,
        run,
      });
      expect(isEarly).not.toContain(true);
      expect(result.run.steps.filter(({ phase }) => phase !== 'pending')).toHaveLength(tried.length);
      expect(result.run.finished).toBe(nodes.every(({ waits }) => !waits));
    }),
    { seed: 4 },
  );
});

test('a pass that is out of time makes some progress, and says that there is more', async () => {
  const world = start([say('a'), say('b')], 'StepByStep', () => false);
  expect(await world.pass()).toMatchObject({ isCutShort: true, run: { finished: false } });
  expect((await world.pass()).run.status).toBe('succeeded');
});

test('an outage uses up no retry, and its varying words cause no write', () => {
  const fail = (status, error, hours) => afterAttempt(status, { state: 'failed', error }, at(hours * 3600));
  const down = fail({ id: 'x' }, new ApiError(503, { message: 'try in 3 s' }), 0);
  expect(fail(down, new ApiError(503, { message: 'try in 8 s' }), 48)).toEqual(down);
  expect(fail(down, new ApplicationError('wrong'), 49).message).toBe('wrong (retries: 0 of 10)');
});

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ApplicationError } from '../../functions/application/model.ts';
import { parsePolicies } from '../../functions/application/policies/index.ts';
import { sourceOf } from '../../functions/application/source.ts';
import { advance } from '../../functions/application/workflow/engine.ts';
import { planWorkflow } from '../../functions/application/workflow/plan.ts';
import { afterAttempt } from '../../functions/application/workflow/progress.ts';
import { newRun } from '../../functions/application/workflow/run.ts';
import { ApiError } from '../../shared/index.ts';

const note = (name, more = {}) => ({ name, type: 'note', ...more });
const step = (name, component, more = {}) => ({ name, type: 'apply-component', properties: { component }, ...more });
const now = new Date('2030-01-01T00:00:00Z');

function plan(spec, components = new Map()) {
  const app = { metadata: { name: 'app', namespace: 'default' }, spec };
  const { policies, workflow: given } = sourceOf(app);
  return planWorkflow({ app, given, policies: parsePolicies(policies), definitions: { components } });
}

describe('a spec that cannot run', () => {
  const [a, b] = [note('a'), note('b')];
  const flow = (...steps) => ({ components: [a, b], workflow: { steps } });
  const policy = (type, properties) => ({ components: [a], policies: [{ name: 'p', type, properties }] });
  test.each([
    [{ components: [a, a] }, 'spec.components[1].name: "a" is used twice'],
    [{ components: [note('a', { dependsOn: ['z'] })] }, 'spec.components[0].dependsOn: "a" needs "z"'],
    [{ components: [note('a', { dependsOn: ['a'] })] }, 'a -> a'],
    [flow(step('s', 'a'), step('s', 'b')), 'steps[1].name: "s" is used twice'],
    [flow(step('s', 'z')), 'steps[0].properties.component: there is no component "z"'],
    [flow(step('s', 7)), 'steps[0].properties.component: expected string'],
    [flow(step('s', 'a', { dependsOn: ['z'] })), 'steps[0].dependsOn: there is no step "z"'],
    [flow(step('s', 'a', { dependsOn: ['t'] }), step('t', 'b')), 's -> t -> s'],
    [{ ...flow(step('s', 'a')), components: [note('a', { dependsOn: ['b'] }), b] }, '"b", which no step delivers'],
    [{ components: [a], workflow: { mode: { steps: 'dag' } } }, 'spec.workflow.mode.steps'],
    [policy('topology'), 'policy "p" needs properties'],
    [policy('topology', { clusters: 'local' }), 'spec.policies[0].properties.clusters: expected array'],
    [policy('override', { components: [{ name: 'z' }] }), 'components[0]: there is no component "z"'],
  ])('%j', (spec, message) => {
    expect(() => plan(spec)).toThrow(message);
  });
});

test('a dependency means the earlier steps that deliver it', () => {
  const components = [note('db'), note('web', { dependsOn: ['db'] })];
  const steps = [step('db1', 'db'), step('web1', 'web'), step('db2', 'db'), step('web2', 'web')];
  const workflow = plan({ components, workflow: { mode: { steps: 'DAG' }, steps } });
  expect(workflow.steps.map(({ after }) => after)).toEqual([[], ['db1'], [], ['db1', 'db2']]);
});

test('deploy leaves Terraform components out unless told otherwise', () => {
  const definitions = new Map([['cloud', { spec: { schematic: { terraform: {} } } }]]);
  const delivered = (properties) =>
    plan(
      { components: [{ name: 'db', type: 'cloud' }], workflow: { steps: [{ type: 'deploy', properties }] } },
      definitions,
    ).steps[0].components.length;
  expect([delivered({}), delivered({ ignoreTerraformComponent: false })]).toEqual([0, 1]);
});

describe('override', () => {
  const overridden = (components, properties) =>
    plan({ components, policies: [{ type: 'override', properties }] }).steps[0].components;

  test.each([
    ['api', ['api']],
    ['api*', ['api', 'api-gateway']],
    ['*a*way', ['api-gateway']],
    ['a.i*', []],
    ['api*i', []],
  ])('the name %s matches %j', (name, expected) => {
    const result = overridden([note('api'), note('api-gateway')], {
      components: [{ name, properties: { hit: true } }],
    });
    expect(result.filter(({ properties }) => properties).map((component) => component.name)).toEqual(expected);
  });

  test('objects merge, lists are replaced, and traits of one type stay apart', () => {
    const traits = [
      { type: 'sidecar', properties: { n: 1 } },
      { type: 'sidecar', properties: { n: 2 } },
      { type: 'old' },
    ];
    const base = note('a', { properties: { env: { x: 1 }, args: [1, 2] }, traits });
    const patch = {
      type: 'note',
      properties: { env: { y: 0 }, args: [3] },
      traits: [{ type: 'sidecar', properties: { on: true } }, { type: 'old', disable: true }, { type: 'new' }],
    };
    expect(overridden([base], { components: [patch] })).toEqual([
      note('a', {
        properties: { env: { x: 1, y: 0 }, args: [3] },
        traits: [
          { type: 'sidecar', properties: { n: 1, on: true } },
          { type: 'sidecar', properties: { n: 2, on: true } },
          { type: 'new' },
        ],
      }),
    ]);
    expect(base.properties).toEqual({ env: { x: 1 }, args: [1, 2] });
  });

  test('another type replaces, and the selector keeps only those named', () => {
    const properties = { components: [{ name: 'a', type: 'server' }], selector: ['a'] };
    expect(overridden([note('a', { properties: { x: 1 } }), note('b')], properties)).toEqual([
      { name: 'a', type: 'server' },
    ]);
  });
});

describe('the engine', () => {
  const runner = (run, hasTime = () => true) => ({ runId: 'run', now, hasTime, run });

  test('tries a step once a pass, only after all that it depends on, and then stands still', async () => {
    const graphs = fc.array(fc.record({ needs: fc.array(fc.nat(7), { maxLength: 3 }), waits: fc.boolean() }), {
      maxLength: 8,
    });
    await fc.assert(
      fc.asyncProperty(graphs, async (nodes) => {
        const components = nodes.map(({ needs }, at) =>
          note(`${at}`, { dependsOn: needs.filter((n) => n < at).map(String) }),
        );
        const workflow = plan({ components: components.reverse() });
        const tried = [];
        const run = async ({ name, after }) => {
          expect(after.every((needed) => tried.includes(needed) && !nodes[needed].waits)).toBe(true);
          tried.push(name);
          return nodes[name].waits ? { state: 'waiting', message: 'not yet' } : { state: 'succeeded' };
        };
        const first = (await advance(workflow, newRun(workflow, 'v1', now), runner(run))).run;
        expect(new Set(tried).size).toBe(tried.length);
        expect(first.steps.filter(({ phase }) => phase !== 'pending')).toHaveLength(tried.length);
        expect(first.finished).toBe(nodes.every(({ waits }) => !waits));
        const second = await advance(workflow, first, { ...runner(run), now: new Date('2031-01-01') });
        expect(second.run).toEqual(first);
      }),
      { seed: 4 },
    );
  });

  test('makes some progress when out of time, and says that there is more', async () => {
    const workflow = plan({ components: [note('a'), note('b', { dependsOn: ['a'] })] });
    const hurried = runner(
      async () => ({ state: 'succeeded' }),
      () => false,
    );
    const first = await advance(workflow, newRun(workflow, 'v1', now), hurried);
    expect(first).toMatchObject({ isCutShort: true, run: { finished: false } });
    expect((await advance(workflow, first.run, hurried)).run.status).toBe('succeeded');
  });

  test('an outage uses up no retry, and its varying words cause no write', () => {
    const fail = (status, error, hours) =>
      afterAttempt(status, { state: 'failed', error }, new Date(+now + hours * 3.6e6));
    const down = fail({ id: 'x' }, new ApiError(503, { message: 'try in 3 s' }), 0);
    expect(fail(down, new ApiError(503, { message: 'try in 8 s' }), 48)).toEqual(down);
    expect(fail(down, new ApplicationError('wrong'), 49).message).toBe('wrong (retries: 0 of 10)');
  });
});

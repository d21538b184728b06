import { describe, expect, test } from 'vitest';
import { sourceOf } from '../../functions/application/source.ts';
import { unsupportedSteps } from '../../functions/application/workflow/plan.ts';
import { group, note, plan, say, step as typed } from './workflow-fixtures.ts';

const step = (name, component, more = {}) => ({ name, type: 'apply-component', properties: { component }, ...more });

const gives = (name, valueFrom = '1') => ({ outputs: [{ name, valueFrom }] });
const takes = (from, parameterKey = 'message') => ({ inputs: [{ from, parameterKey }] });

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
    [policy('replication', { keys: ['x y'], selector: ['a'] }), 'properties.keys[0]'],
    [flow(typed('s', 'deploy', { policies: ['z'] })), 'steps[0].properties.policies[0]: there is no policy "z"'],
    [flow(say('s', { timeout: '5' })), 'steps[0].timeout: must be a duration'],
    [flow(say('s', { timeout: '-5s' })), 'steps[0].timeout: must be a duration'],
    [flow(typed('s', 'suspend', { duration: '1d' })), 'steps[0].properties.duration: must be a duration'],
    [flow(say('s', takes('context.a..b'))), 'inputs[0].from: must be a path'],
    [flow(group('g', [], { mode: 'dag' })), 'steps[0].mode: must be DAG or StepByStep'],
    [flow(group('g', [group('h', [])])), 'steps[0].subSteps[0].type: a group cannot be inside another'],
    [flow(say('s', { subSteps: [say('t')] })), 'steps[0].subSteps: only a step-group'],
    [flow(group('g', [say('s')]), group('h', [say('s')])), 'steps[1].subSteps[0].name: "s" is used twice'],
    [flow(group('g', [say('s', { dependsOn: ['g'] })])), 'g -> s -> g'],
    [flow(group('g', [say('s')], { dependsOn: ['s'] })), 's -> s'],
    [flow(group('g', [say('s', { dependsOn: ['t'] })]), group('h', [say('t')])), 'wait for each other'],
    [flow(say('s', takes('x'))), 'steps[0].inputs[0].from: no step has the output "x"'],
    [flow(say('s', takes('x')), say('t', gives('x'))), 's -> t -> s'],
    [flow(say('s', gives('x')), say('t', gives('x'))), 'steps[1].outputs[0].name: "x" is taken'],
    [flow(say('s', gives('x')), say('t', gives('x.y'))), '"x.y" is taken'],
    [flow(say('s', gives('x')), say('t', takes('x', 'a..b'))), 'inputs[0].parameterKey: must be a path'],
    [flow(say('s', gives('x')), step('t', 'a', takes('x', 'traits[0].properties.n'))), "one of the component's traits"],
    [flow(say('s', gives('x', '1}, other: {2'))), 'outputs[0].valueFrom: unexpected "}"'],
    [flow(say('s', gives('x', '"\\(_zl_t0.parameter)"'))), 'are reserved'],
    [flow(say('s', { if: 'status["z"].failed' })), 'steps[0].if: there is no step "z"'],
    [flow(typed('s', 'apply-object', { value: { kind: 'Pod' } })), 'properties.value.apiVersion: expected string'],
    [flow(typed('s', 'apply-object', { value: { metadata: { labels: { a: 1 } } } })), 'labels.a: expected string'],
    [flow(typed('s', 'depends-on-app', { name: 'My App' })), 'properties.name: is not valid'],
    [flow(typed('s', 'depends-on-app', { name: 'app' })), 'cannot wait for itself'],
    [flow(say('s', gives('x')), typed('t', 'export2config', {}, takes('x', 'data.k'))), 'configName: expected string'],
    [
      flow(say('s', gives('x')), typed('t', 'export2config', { configName: 'c', data: 7 }, takes('x', 'data.k'))),
      'data: expected object',
    ],
    [{ components: [note('a', takes('x'))] }, 'spec.components[0].inputs[0].from: no step has the output "x"'],
    [
      { components: [note('a', { ...takes('x'), ...gives('y') }), note('b', { ...takes('y'), ...gives('x') })] },
      'a -> b -> a',
    ],
    [
      {
        components: [note('a', gives('x')), note('b', takes('x'))],
        policies: [{ name: 'p', type: 'replication', properties: { keys: ['k'], selector: ['a'] } }],
        workflow: { steps: [typed('s', 'deploy', { policies: ['p'] })] },
      },
      '"x" differs by replica',
    ],
  ])('%j', (spec, message) => {
    expect(() => plan(spec)).toThrow(message);
  });

  test.each([
    [policy('replication', { keys: ['x'], selector: ['a'] }), 'spec.policies[0]: policy "p" needs a deploy step'],
    [flow(typed('s', 'suspend', { duraton: '1h' })), 'unknown field duraton'],
    [flow(typed('s', 'apply-remaining', { exceptions: ['z'] })), 'exceptions[0]: there is no component "z"'],
    [flow(typed('s', 'apply-component', { component: 'a', clustr: 'east' })), 'unknown field clustr'],
    [flow(typed('s', 'apply-application', { cluster: 'east' })), 'unknown field cluster'],
    [flow(say('s', takes('context.name', 'mesage'))), 'parameterKey: the step has no property mesage'],
    [flow(say('s', { mode: 'DAG' })), 'steps[0].mode: only a step-group'],
    [
      flow(typed('s', 'export2secret', { secretName: 's', dockerRegistry: { username: '', password: '', host: '' } })),
      'properties.dockerRegistry: unknown field host',
    ],
  ])('as meant, though KubeVela runs it: %j', (spec, message) => {
    expect(plan(spec).doubts).toEqual([expect.stringContaining(message)]);
  });

  test('a property that only an expression reads is no mistake', () => {
    expect(plan(flow(typed('s', 'suspend', { stage: 'a' }, { if: 'parameter.stage == "a"' }))).doubts).toEqual([]);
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

test('a property that an input fills in need not be given', () => {
  const steps = [say('s', gives('x')), typed('t', 'apply-object', {}, takes('x', 'value.metadata.name'))];
  expect(plan({ components: [], workflow: { steps } }).steps[1].after).toEqual(['s']);
});

test('what the steps need and we lack is listed by path', () => {
  const steps = [
    group('g', [typed('a', 'notification'), typed('b', 'suspend@v1')]),
    say('c', { if: 'import "vela/op"\ntrue' }),
  ];
  const spec = { components: [note('a', gives('x', 'import "vela/kube"\n1'))], workflow: { steps } };
  expect(unsupportedSteps(sourceOf({ metadata: {}, spec })).map(({ path }) => path)).toEqual([
    'spec.components[0].outputs[0].valueFrom',
    'spec.workflow.steps[0].subSteps[0].type',
    'spec.workflow.steps[0].subSteps[1].type',
    'spec.workflow.steps[1].if',
  ]);
});

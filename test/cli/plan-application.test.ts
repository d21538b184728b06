// Each `plan` here is checked against the real pass that follows it.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Application } from '../../functions/application/kinds.ts';
import { app, ConfigMap, define, keyOf, readApp, startWorld } from '../application/fixtures.ts';
import { policy, ruleFor } from '../application/policies-fixtures.ts';
import { planning } from './plan-support.ts';

let cluster;
beforeAll(async () => {
  cluster = await startWorld();
  await cluster.apply([
    define('Component', 'ref-objects', 'output: parameter.objects[0]\nparameter: objects: [...{}]'),
    define(
      'Component',
      'sealed',
      'output: {apiVersion: "v1", kind: "ConfigMap", immutable: true, data: parameter}\nparameter: [string]: string',
    ),
    define(
      'Component',
      'client',
      `import "strings"
output: {
  apiVersion: "v1"
  kind: "Service"
  metadata: annotations: login: "user:" + strings.ToUpper(parameter.password)
  spec: {type: "ExternalName", externalName: strings.Replace(parameter.password, "-", ".", -1)}
}
parameter: password: string`,
      { status: { customStatus: 'message: context.output.spec.externalName' } },
    ),
  ]);
});
afterAll(() => cluster?.stop());

const { cli, planThenRun, kubectlApply } = planning(
  () => cluster,
  'cm,secrets,svc,events,pingsources,applications,applicationrevisions,definitionrevisions,resourcetrackers',
);
const fileOf = (objects) => objects.map((object) => JSON.stringify(object)).join('\n');

/** Of an Application by its name, or of objects as a file. `effects` leaves out the function's own records. */
async function plan(...what) {
  const result = await planThenRun(typeof what[0] === 'string' ? `application/${what[0]}` : { file: fileOf(what) });
  const changes = result.passes
    .flatMap((pass) => pass.changes)
    .filter(({ kind }) => ['ConfigMap', 'Secret', 'Service'].includes(kind));
  const effects = changes.map(({ action, kind, name }) => `${action} ${kind} ${name}`);
  return { ...result, effects, planned: (name) => changes.findLast((change) => change.name === name)?.after };
}

const note = (name, text = name) => ({ name, type: 'note', properties: { text } });
const step = (name, type, properties, more = {}) => ({ name, type, properties, ...more });
const applying = (component, more) => step(component, 'apply-component', { component }, more);
const explain = async (name) => (await cli(['explain', `application/${name}`])).stdout;
const live = (name) => cluster.api.get(ConfigMap, keyOf(name));
const condemn = (name) => cluster.kubectl('delete', `application/${name}`, '--wait=false');

describe('a suspended workflow', () => {
  const gated = (name, properties) =>
    app(name, { components: [note(name)], workflow: { steps: [step('gate', 'suspend', properties), applying(name)] } });

  test('waits for its time', async () => {
    const { passes, changes, effects } = await plan(gated('timed', { duration: '1h' }));
    const [{ firstExecuteTime }] = (await readApp(cluster, 'timed')).status.workflow.steps;
    expect([passes[0].outcome, effects]).toEqual(['waiting', []]);
    expect(changes).toContain('create PingSource');
    const until = new Date(Date.parse(firstExecuteTime) + 3_600_000).toISOString().replace('.000', '');
    expect(await explain('timed')).toContain(`waiting until ${until}: step "gate" waits for its duration to pass`);
  });

  test('waits for approval, and goes on with it', async () => {
    expect((await plan(gated('manual', {}))).effects).toEqual([]);
    expect(await explain('manual')).toMatch(
      /step "gate" waits for approval.*vela workflow resume manual -n default\nIt would: +change nothing/,
    );
    const stored = await readApp(cluster, 'manual');
    const steps = [{ ...stored.status.workflow.steps[0], phase: 'running' }];
    await cluster.api.patchStatus(Application.unchecked, stored, { workflow: { suspend: false, steps } });
    expect((await plan('manual')).effects).toEqual(['create ConfigMap manual']);
  });
});

describe('policies', () => {
  test('what is kept is released, and only the rest is deleted', async () => {
    const policies = [
      ruleFor('garbage-collect', ['never'], { strategy: 'never' }),
      { ...ruleFor('garbage-collect', ['orphan'], { propagation: 'orphan' }), name: 'second' },
      ruleFor('read-only', ['theirs']),
    ];
    await cluster.api.create(ConfigMap, { metadata: keyOf('theirs') });
    const components = ['never', 'orphan', 'plain', 'theirs'].map((name) => note(name));
    expect((await plan(app('keeper', { components, policies }))).effects).not.toContain('update ConfigMap theirs');
    await condemn('keeper');
    const { effects, planned } = await plan('keeper');
    expect(effects.sort()).toEqual(['delete ConfigMap plain', 'update ConfigMap never', 'update ConfigMap orphan']);
    for (const name of ['never', 'orphan']) {
      expect(planned(name).metadata.labels).toEqual((await live(name)).metadata.labels);
      expect(planned(name).metadata.labels).not.toHaveProperty(['app.oam.dev/name']);
    }
  });

  test('a shared object is joined, left, and deleted by the last', async () => {
    const sharer = (name) =>
      app(name, { components: [note('common')], policies: [ruleFor('shared-resource', ['common'])] });
    const sharers = ({ planned }) => planned('common').metadata.annotations['app.oam.dev/shared-by'];
    const both = await plan(sharer('first'), sharer('second'));
    expect(both.effects).toEqual(['create ConfigMap common', 'update ConfigMap common']);
    expect(sharers(both)).toBe('default/first,default/second');
    await condemn('first');
    expect(sharers(await plan('first'))).toBe('default/second');
    await condemn('second');
    expect((await plan('second')).effects).toEqual(['delete ConfigMap common']);
  });

  test('recreating is a deletion and a creation, and neither if the new object would be refused', async () => {
    const sealed = (properties) =>
      app('sealed', {
        components: [{ name: 'sealed', type: 'sealed', properties }],
        policies: [ruleFor('resource-update', ['sealed'], { strategy: { recreateFields: ['data'] } })],
      });
    await plan(sealed({ key: 'old' }));
    const { effects, planned } = await plan(sealed({ key: 'new' }));
    expect(effects).toEqual(['delete ConfigMap sealed', 'create ConfigMap sealed']);
    expect(planned('sealed').data).toEqual((await live('sealed')).data);

    // The second file touches the object, so that the plan's own store has to answer for it.
    const touched = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'sealed', labels: { a: 'b' } } };
    for (const objects of [[], [touched]]) {
      const { code, stdout } = await cli(['plan', '-f', '-'], fileOf([...objects, sealed({ 'no key': 'new' })]));
      expect([code, stdout]).toEqual([1, expect.stringMatching(/refused: .*no key/)]);
      expect(stdout).not.toContain('# delete configmap');
    }
  });
});

describe('versions', () => {
  test('an edit waits for its publishVersion', async () => {
    const published = (version, text) =>
      app('pub', { components: [note('pub', text)] }, { annotations: { 'app.oam.dev/publishVersion': version } });
    await plan(published('1', 'first'));
    expect((await plan(published('1', 'second'))).changes).not.toContain('update ConfigMap');
    expect((await plan(published('2', 'second'))).planned('pub').data).toEqual({ text: 'second' });
  });

  test('a definition gets the revision that an Application beside it names', async () => {
    const template = 'output: {apiVersion: "v1", kind: "ConfigMap", data: from: "v1"}';
    const pinned = app('pinned', { components: [{ name: 'pinned', type: 'fresh@v1' }] });
    const { changes, planned } = await plan(define('Component', 'fresh', template), pinned);
    expect(changes).toContain('create DefinitionRevision');
    expect(planned('pinned').data).toEqual({ from: 'v1' });
  });

  test('a Policy or a Workflow alone shows what the next sweep makes of it', async () => {
    const object = (kind, fields) => ({
      apiVersion: 'core.oam.dev/v1alpha1',
      kind,
      metadata: { name: 'outside' },
      ...fields,
    });
    const override = (text) =>
      object('Policy', { type: 'override', properties: { components: [{ name: 'ref', properties: { text } }] } });
    const workflow = (...more) =>
      object('Workflow', { steps: [step('deploy', 'deploy', { policies: ['outside'] }), ...more] });
    await plan(override('one'), workflow(), app('ref', { components: [note('ref')], workflow: { ref: 'outside' } }));
    expect((await plan(override('two'))).planned('ref').data).toEqual({ text: 'two' });

    const { effects, stdout } = await plan(
      workflow(step('login', 'export2secret', { secretName: 'exported', data: { password: 'swordfish' } })),
    );
    expect(effects).toContain('create Secret exported');
    expect(stdout).not.toMatch(new RegExp(`swordfish|${btoa('swordfish')}`));
  });
});

describe('Secret data stays hidden', () => {
  const secret = (name, password) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name },
    stringData: { password },
  });
  const expectHidden = (output, ...values) =>
    expect(output).not.toMatch(new RegExp([...values, ...values.map((value) => btoa(value))].join('|'), 'i'));

  test('in the copies of ref-objects, and in their revisions', async () => {
    await cluster.kubectl('create', 'namespace', 'copies');
    await kubectlApply(fileOf([secret('source', 'marmalade')]));
    const created = await plan(
      app('copier', {
        components: [{ name: 'source', type: 'ref-objects', properties: { objects: [{ resource: 'secret' }] } }],
        policies: [policy('topology', { namespace: 'copies' })],
      }),
    );
    await kubectlApply(fileOf([secret('source', 'porridge')]));
    const followed = await plan('copier');
    expect([created.effects, followed.effects]).toEqual([['create Secret source'], ['update Secret source']]);
    expect(followed.stdout).toContain('referredObjects');
    expectHidden(created.stdout + followed.stdout, 'marmalade', 'porridge');
  });

  test('wherever a workflow carries it, also in passes that never read the Secret', async () => {
    const taking = (parameterKey) => ({ inputs: [{ from: 'password', parameterKey }] });
    const valueFrom = 'import "encoding/base64"\n"x-\\(base64.Decode(null, output.value.data.password))"';
    const value = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'applied' } };
    const carrier = (more = []) =>
      app('carrier', {
        components: [{ name: 'client', type: 'client' }, note('bystander', 'in plain view'), ...more],
        policies: [ruleFor('garbage-collect', ['client'], { strategy: 'never' })],
        workflow: {
          steps: [
            step(
              'read',
              'read-object',
              { apiVersion: 'v1', kind: 'Secret', name: 'login' },
              { outputs: [{ name: 'password', valueFrom }] },
            ),
            step('export', 'export2config', { configName: 'config' }, taking('data.name')),
            step('apply', 'apply-object', { value }, taking('value.data.text')),
            step('literal', 'apply-object', { value: secret('literal', 'kedgeree') }),
            step('say', 'print-message-in-status', {}, taking('message')),
            applying('client', taking('password')),
            applying('bystander'),
          ],
        },
      });
    await kubectlApply(fileOf([secret('login', 'open-sesame')]));
    const created = await plan(carrier());
    expect(created.effects).toContain('create ConfigMap workflow-carrier-context');
    expect(created.planned('bystander').data).toEqual({ text: 'in plain view' });
    expect((await live('config')).data).toEqual({ name: 'x-open-sesame' });

    await cluster.kubectl('delete', 'configmap/config', 'service/client');
    const repaired = await plan('carrier');
    expect(repaired.effects.sort()).toEqual(['create ConfigMap config', 'create Service client']);
    await kubectlApply(fileOf([secret('login', 'abra-cadabra')]));
    const rotated = await plan(carrier([note('unused')]));
    expect(rotated.effects).toContain('update Service client');
    await condemn('carrier');
    const deleted = await plan('carrier');
    expect(deleted.effects).toEqual(expect.arrayContaining(['update Service client', 'delete ConfigMap applied']));
    for (const { stdout } of [created, repaired, rotated, deleted]) {
      expectHidden(stdout, 'sesame', 'open-sesame', 'cadabra', 'abra-cadabra', 'kedgeree');
    }
  });
});

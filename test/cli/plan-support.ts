import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { builtInFunctions } from '../../cli/functions.ts';
import type { PlannedPass } from '../../cli/preview/pass.ts';
import type { RunningFunction, TestCluster } from '../../cli/testing/index.ts';
import type { ObjectRef } from '../../shared/api/kind.ts';
import { zeroloop } from './support.ts';

const K_SINK = 'http://127.0.0.1:1';

/** `kinds` are those that the functions may write, as kubectl takes them. */
export function planning(cluster: () => TestCluster, kinds: string) {
  const running = new Map<string, Promise<RunningFunction>>();
  const cli = (args: string[], input?: string, env = {}) =>
    zeroloop(args, { input, env: { KUBECONFIG: cluster().kubeconfig, K_SINK, ...env } });

  /** Every object that a function may write, with its version. */
  async function versions() {
    return cluster().kubectl(
      'get',
      kinds,
      '-A',
      '-o',
      'jsonpath={range .items[*]}{.kind}/{.metadata.name}@{.metadata.resourceVersion}{"\\n"}{end}',
    );
  }

  const comparable = (writes: PlannedPass['writes'] = []) =>
    writes
      .map(({ verb, kind, namespace, name }) => `${verb} ${kind} ${namespace ?? ''}/${kind === 'Event' ? '' : name}`)
      // A first task is named after the minute in which it is made, and that may end between plan and run.
      .map((write) => write.replace(/^(create InspectTask .*)-\d{8}-\d\d-\d\d$/, '$1-<minute>'))
      .sort();

  function started(name: string) {
    const source = builtInFunctions.find(({ definition }) => definition.name === name);
    if (source && !running.has(name)) running.set(name, cluster().run(source, { env: { K_SINK } }));
    return running.get(name);
  }

  /** Plans, sees that nothing moved, then does it for real and compares. Gives the net changes and all that was printed. */
  async function planThenRun(what: string | { file: string }) {
    const file = typeof what === 'string' ? undefined : what.file;
    const before = await versions();
    const { code, stdout, stderr } = await cli(['plan', ...(file ? ['-f', '-'] : [String(what)]), '-o', 'json'], file);
    expect([0, 3], stdout + stderr).toContain(code);
    expect(await versions()).toBe(before);
    if (file) await kubectlApply(file);
    const passes: PlannedPass[] = JSON.parse(stdout).objects;
    for (const pass of passes) {
      const real = await started(pass.function);
      const object = pass.object as ObjectRef;
      // A real sweep would reconcile every object as well.
      if (pass.trigger === 'sweep') continue;
      const { body } = (await (pass.trigger === 'watch' ? real?.changed(object) : real?.reconcile(object))) ?? {};
      expect([pass.outcome, comparable(pass.writes)]).toEqual([
        body?.outcome,
        comparable(body?.writes as PlannedPass['writes']),
      ]);
    }
    const changes = passes.flatMap((pass) => pass.changes).map(({ action, kind }) => `${action} ${kind}`);
    return { code, changes, passes, stdout };
  }

  async function kubectlApply(text: string) {
    const path = join(cluster().controlPlane.folder, 'applied.yaml');
    writeFileSync(path, text);
    await cluster().kubectl('apply', '--validate=false', '-f', path);
  }

  return { cli, versions, started, planThenRun, kubectlApply };
}

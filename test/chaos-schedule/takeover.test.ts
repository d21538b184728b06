import { describe, expect, test } from 'vitest';
import { startChild } from '../../cli/cluster/index.ts';
import { key, NOW, repeating, source, useCluster } from './fixtures.ts';

const program = process.env.ZEROLOOP_TEST_GO_CHAOS_SCHEDULER;

describe.runIf(program)("after Litmus's own scheduler (needs ZEROLOOP_TEST_GO_CHAOS_SCHEDULER)", () => {
  const kit = useCluster();

  test('what it created is neither created nor run again', async () => {
    // No second slot may fall due during the test.
    const hour = { everyNthHour: 24, minuteOfTheHour: (new Date().getUTCMinutes() + 30) % 60 };
    const daily = repeating({ timeRange: {}, properties: { minChaosInterval: { hour } } });
    const specs = {
      running: NOW,
      finished: NOW,
      once: { schedule: { once: { executionTime: '2020-01-01T00:00:00Z' } } },
      repeat: daily,
      wiped: daily,
      halted: { ...daily, scheduleState: 'halt' },
    };
    const names = Object.keys(specs);
    // Without an engineState, Litmus writes back an empty one, which its own CRD refuses.
    const engineTemplateSpec = { engineState: 'active', chaosServiceAccount: 'runner' };
    for (const name of names) await kit.add(name, { ...specs[name], engineTemplateSpec });

    const litmus = startChild(program, ['--metrics-bind-address=0', '--health-probe-bind-address=0'], {
      env: { KUBECONFIG: kit.cluster.kubeconfig, WATCH_NAMESPACE: 'default', TZ: 'UTC' },
    });
    const phase = async (name) => (await kit.status(name))?.schedule?.status ?? litmus.tail();
    try {
      for (const name of names) await expect.poll(() => phase(name)).toBe(name === 'halted' ? 'halted' : 'running');
      await kit.finish('finished');
      await expect.poll(() => phase('finished')).toBe('completed');
    } finally {
      await litmus.stop('SIGKILL');
    }
    await kit.edit('wiped', { status: null });
    const engines = await Promise.all(names.map(kit.engines));
    expect(engines.map(({ length }) => length)).toEqual([1, 1, 1, 1, 1, 0]);

    const fn = await kit.cluster.run(source);
    for (const name of names) {
      expect((await fn.reconcile(key(name))).body.outcome).toMatch(/done|waiting/);
      expect((await fn.reconcile(key(name))).body.writes).toEqual([]);
    }
    expect(await Promise.all(names.map(kit.engines))).toEqual(engines);
    expect((await kit.status('wiped')).active).toHaveLength(1);

    await kit.finish('running');
    await kit.remove('once');
    for (const name of ['running', 'once']) {
      await fn.reconcile(key(name));
      expect(await phase(name)).toBe('completed');
    }
    expect(await kit.names('once')).toEqual([]);
  });
});

import { fileURLToPath } from 'node:url';
import { afterAll, expect, test } from 'vitest';
import { startCluster } from 'zeroloop/testing';
import definition, { Reminder } from '../functions/my-function/index.ts';

// A real API server, and the function's bundle with only the rights that it declares.
const source = { definition, entry: fileURLToPath(new URL('../functions/my-function/index.ts', import.meta.url)) };
const cluster = await startCluster({ functions: [source] });
afterAll(cluster.stop);

test('a reminder waits, then falls due, then costs no more writes', async () => {
  const key = { namespace: 'default', name: 'lunch' };
  await cluster.api.create(Reminder, { metadata: key, spec: { after: '1h' } });

  const now = await cluster.run(source);
  expect((await now.reconcile(key)).body).toMatchObject({ outcome: 'waiting' });

  const later = await cluster.run(source, { clockOffsetMs: 2 * 3_600_000 });
  expect((await later.reconcile(key)).body).toMatchObject({ outcome: 'done' });
  expect(await cluster.api.get(Reminder, key)).toMatchObject({ status: { phase: 'Due' } });
  expect((await later.reconcile(key)).body).toMatchObject({ writes: [] });
});

test('a bad duration stalls it, and the reason names the field', async () => {
  const key = { namespace: 'default', name: 'vague' };
  await cluster.api.create(Reminder, { metadata: key, spec: { after: 'a while' } });
  const { body } = await (await cluster.run(source)).reconcile(key);
  expect(body).toMatchObject({ outcome: 'stalled', reason: expect.stringContaining('spec.after') });
});

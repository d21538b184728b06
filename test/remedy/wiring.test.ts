import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { eventually, startCluster, startSink } from '../../cli/testing/index.ts';
import { Remedy } from '../../functions/remedy/kinds.ts';
import { PingSource } from '../../shared/runtime/alarm-format.ts';
import { ALWAYS, dns, karmadaOn, source, WHEN_DNS_FAILS } from './fixtures.ts';

let cluster, karmada;

beforeAll(async () => {
  cluster = await startCluster({ functions: [source] });
  karmada = karmadaOn(cluster);
});
afterAll(() => cluster?.stop());
beforeEach(() => karmada.clear());

test('with sweeps off, each change is followed by one write, whose echo dies out', async () => {
  await karmada.addCluster('member1', dns('False'));
  const knative = await cluster.dispatch([source], { sweeps: false });
  onTestFinished(knative.stop);
  async function settlesOn(actions, writes) {
    await eventually(async () => expect(await karmada.actionsOf('member1')).toEqual(actions));
    await knative.settled();
    expect(knative.runs.flatMap((run) => run.writes ?? [])).toHaveLength(writes);
  }

  const remedy = await karmada.addRemedy('r', WHEN_DNS_FAILS);
  await settlesOn(['TrafficControl'], 1);
  await karmada.setStatus('member1', dns('True'));
  await settlesOn(undefined, 2);
  await karmada.setStatus('member1', dns('False'));
  await settlesOn(['TrafficControl'], 3);
  await cluster.api.delete(Remedy, remedy);
  await settlesOn(undefined, 4);
  await eventually(() => knative.awake().length === 0);
});

test('with Karmada as another cluster, actions go there and alarms stay at home', async () => {
  const [home, proxy, sink] = await Promise.all([startCluster(), cluster.proxy(), startSink()]);
  onTestFinished(() => Promise.all([home.stop(), sink.stop()]));
  const objects = await cluster.kubeconfigFor(source, { via: proxy });
  const fn = await home.run(source, { env: { ZEROLOOP_OBJECTS_KUBECONFIG: objects, K_SINK: sink.url } });
  await karmada.addRemedy('r', ALWAYS);
  await karmada.addCluster('member1');

  proxy.fail({ method: 'PATCH' }, 409, { times: 5 });
  await fn.sweep();
  expect((await fn.post(sink.events[0].request)).body.outcome).toBe('waiting');
  expect(await home.api.list(PingSource)).toHaveLength(1);

  await fn.reconcile({ name: 'member1' });
  expect(await karmada.actionsOf('member1')).toEqual(['TrafficControl']);
  expect(proxy.calls.filter(({ path }) => path.includes('pingsources'))).toEqual([]);
});

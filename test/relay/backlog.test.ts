import { expect, onTestFinished, test } from 'vitest';
import { Outbox } from '../../cli/relay/outbox.ts';
import { createSweeper } from '../../cli/relay/sweeper.ts';

test('a burst at a stuck sink keeps within the limits, and every object is sent or reported as dropped', async () => {
  const sent = [];
  const dropped = [];
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const outbox = new Outbox({
    mostInFlight: 3,
    mostWaiting: 10,
    send: ({ body }) => sent.push(body) && released,
    onFailure: (_message, error) => expect.fail(error),
    onOverflow: (count) => dropped.push(count),
  });
  const add = (name, version) => outbox.add({ headers: { 'ce-subject': name }, body: `${name} v${version}` });
  for (let object = 0; object < 27; object++) add(`o${object}`, 0);
  for (let version = 1; version <= 1000; version++) for (const name of ['o0', 'o26']) add(name, version);
  expect(sent).toEqual(['o0 v0', 'o1 v0', 'o2 v0']);
  expect(dropped).toEqual([11, 11]);
  release();
  await outbox.drained();
  expect(sent.slice(3)).toEqual(['o25 v0', 'o26 v1000', 'o0 v1000']);
});

test('requests for a sweep share one, except those that come while it is under way', async () => {
  const stopping = new AbortController();
  onTestFinished(() => stopping.abort());
  const taken = [];
  const ask = createSweeper({
    signal: stopping.signal,
    send: async () => taken.length === 0 && ask('late'),
    onTaken: (reasons) => taken.push(reasons),
    onRetry: (error) => expect.fail(error),
  });
  for (const reason of ['a', 'b', 'a']) ask(reason);
  await expect.poll(() => taken).toEqual([['a', 'b'], ['late']]);
});

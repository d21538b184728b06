import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { connectTo } from '../../shared/connection/index.ts';
import { throttleDelay } from '../../shared/connection/throttle.ts';
import { listen } from './support.ts';

const GET = { method: 'GET', path: '/api' } as const;

async function serve(answer, user = {}) {
  const requests = [];
  const { host, sockets } = await listen(createServer((request, response) => answer(response, requests.push(request))));
  const connection = connectTo({ cluster: { server: `http://${host}/prefix/` }, user });
  onTestFinished(() => connection.close());
  return { connection, requests, sockets };
}

test('calls share a socket, and carry the prefix, our name and the credentials', async () => {
  const { connection, requests, sockets } = await serve((response) => response.end('é'), {
    username: 'a',
    password: 'b',
  });
  await connection.send(GET);
  expect(await connection.send(GET)).toEqual({ status: 200, body: 'é' });
  expect(sockets).toHaveLength(1);
  expect(requests[1].url).toBe('/prefix/api');
  expect(requests[1].headers).toMatchObject({ 'user-agent': 'zeroloop', authorization: `Basic ${btoa('a:b')}` });
});

test('sockets are bounded, and open watches take none of them', async () => {
  const { connection, sockets } = await serve((response, n) => (n <= 40 ? response.flushHeaders() : response.end()));
  const streams = await Promise.all(Array.from({ length: 40 }, () => connection.stream(GET)));
  await Promise.all(Array.from({ length: 100 }, () => connection.send(GET)));
  expect(sockets.length).toBeLessThanOrEqual(40 + 32);
  for (const stream of streams) stream.destroy();
});

test('after a stale socket a read is sent again, and a write is not', async () => {
  const { connection, requests } = await serve((response, n) => (n % 2 === 0 ? response.destroy() : response.end()));
  await connection.send(GET);
  expect((await connection.send(GET)).status).toBe(200);
  await expect(connection.send({ ...GET, method: 'POST', body: '{}' })).rejects.toThrow('hang up');
  expect(requests).toHaveLength(4);
});

test('a body that is cut short is no answer', async () => {
  const { connection } = await serve((response) => response.write('{', () => response.destroy()));
  await expect(connection.send(GET)).rejects.toThrow('aborted');
});

test.each([
  [2, 200, 3],
  [99, 429, 11],
])('%i 429s end in %i after %i requests', async (refusals, status, count) => {
  const { connection, requests } = await serve((response, n) =>
    response.writeHead(n <= refusals ? 429 : 200, { 'retry-after': '0' }).end(),
  );
  expect([(await connection.send(GET)).status, requests.length]).toEqual([status, count]);
});

test('Retry-After is read in both forms, and the total wait is bounded', () => {
  const headers = ['2', new Date(5000).toUTCString(), undefined, '-1', '31'];
  expect(headers.map((header) => throttleDelay(header, [], 0))).toEqual([2000, 5000, 1000, 1000, undefined]);
  expect(throttleDelay('11', [20_000], 0)).toBeUndefined();
});

test.each([
  ['silence', () => {}],
  ['half a body', (response) => response.write('{')],
  ['a 429', (response) => response.writeHead(429, { 'retry-after': '29' }).end()],
])('the deadline ends a call that has met %s', async (_, answer) => {
  const { connection, requests } = await serve(answer);
  const deadline = new AbortController();
  const sending = connection.send({ ...GET, signal: deadline.signal });
  await expect.poll(() => requests.length).toBe(1);
  deadline.abort(new Error('too late'));
  await expect(sending).rejects.toThrow('too late');
  await expect(connection.send({ ...GET, signal: deadline.signal })).rejects.toThrow('too late');
  expect(requests).toHaveLength(1);
});

import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { watchKind } from '../../shared/source/watch.ts';

const object = (resourceVersion) => ({ metadata: { name: 'a', resourceVersion } });
const list = (resourceVersion) => ({ lines: [{ items: [], metadata: { resourceVersion } }] });

// A real server cannot be made to expire a version or go silent on cue.
test('a watch resumes from its bookmark, gives up on silence, and lists again after a 410', async () => {
  const script = [
    list('1'),
    {
      lines: [
        { type: 'ADDED', object: object('2') },
        { type: 'BOOKMARK', object: object('5') },
      ],
    },
    { silent: true },
    { lines: [{ type: 'ERROR', object: { code: 410 } }] },
    list('9'),
    { lines: [{ type: 'DELETED', object: object('10') }] },
  ];
  const seen = [];
  const stopping = new AbortController();
  onTestFinished(() => stopping.abort());
  async function stream({ path, signal }) {
    const { lines = [], silent } = script.shift();
    seen.push(`from ${new URLSearchParams(path.split('?')[1]).get('resourceVersion')}`);
    const response = Object.assign(new PassThrough({ signal }), { statusCode: 200 });
    return silent ? response : response.end(lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  }
  await watchKind({
    connection: { stream },
    kind: { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true },
    signal: stopping.signal,
    silenceMs: 200,
    onList: () => seen.push('listed'),
    onError: (error) => seen.push(error.message),
    onChange(type) {
      seen.push(type);
      if (type === 'delete') stopping.abort();
    },
  });
  expect(seen.join(', ')).toBe(
    'from null, listed, from 1, add, from 5, the API server was silent for 200 ms, from 5, from null, listed, from 9, delete',
  );
});

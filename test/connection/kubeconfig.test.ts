import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { connect } from '../../shared/connection/index.ts';
import { kubeconfig, write } from './support.ts';

const folder = mkdtempSync(join(tmpdir(), 'kubeconfig-'));
const server = 'https://first.invalid';
afterAll(() => {
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true });
});

test('in a list, the first file to define a name wins, and missing or empty files are passed over', () => {
  const second = kubeconfig({ server: 'https://second.invalid' });
  second.contexts.push({ name: 'b', context: { cluster: 'a', user: 'a', namespace: 'team' } });
  const first = JSON.stringify({ clusters: kubeconfig({ server }).clusters });
  const list = [join(folder, 'none'), ...['', first, second].map((each) => write(folder, each))].join(delimiter);
  expect(connect({ kubeconfig: list })).toMatchObject({ server, namespace: undefined });
  expect(connect({ kubeconfig: list, context: 'b' })).toMatchObject({ server, namespace: 'team' });
});

test('with no configuration there is no default server', () => {
  vi.stubEnv('KUBECONFIG', '');
  vi.stubEnv('KUBERNETES_SERVICE_HOST', '');
  vi.stubEnv('HOME', folder);
  expect(() => connect()).toThrow('no cluster to connect to');
});

test.each([
  ['(line 2)', 'users:\n- token: hunter2: x\n'],
  ['the document', 'hunter2'],
  ['users.0.user.token', kubeconfig({ server }, { token: ['hunter2'] })],
  ['no user named "a"', { ...kubeconfig({ server }), users: [] }],
  ['no current-context', {}],
  ['user name or password', kubeconfig({ server: 'https://a:hunter2@first.invalid' })],
  ['proxy-url must', kubeconfig({ server, 'proxy-url': 'ftp://a:hunter2@proxy.invalid' })],
  ['unencrypted', kubeconfig({ server: 'http://first.invalid' }, { token: 'hunter2' })],
  ['tokenFile names', kubeconfig({ server }, { tokenFile: 'hunter2' })],
  ['given together', kubeconfig({ server }, { 'client-key-data': 'hunter2' })],
  ['auth-provider must', kubeconfig({ server }, { 'auth-provider': { name: 'other' } })],
])('a bad kubeconfig gets one line with no credential: %s', (cause, content) => {
  const connecting = () => connect({ kubeconfig: write(folder, content) });
  expect(connecting).toThrow(cause);
  expect(connecting).not.toThrow(/hunter2|\n/);
});

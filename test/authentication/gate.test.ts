import { expect, test } from 'vitest';
import { senderGate } from '../../shared/runtime/authentication.ts';
import { readConfig } from '../../shared/runtime/config.ts';
import { timerFunction } from '../runtime/support.ts';

function gateOver(status = { authenticated: true, audiences: ['us'], user: { username: 'team:a' } }) {
  const state = { now: 0, reviews: 0 };
  const request = async () => {
    state.reviews++;
    return { status };
  };
  const gate = senderGate({ request }, { audience: 'us', subjects: ['team:*'] }, () => state.now);
  return { state, ask: (token) => gate(`Bearer ${token}`) };
}

test.each([
  [30_000, 'opaque'],
  [5000, `a.${Buffer.from('{"exp":5}').toString('base64url')}.c`],
])('a review is remembered for %i ms for the token %s', async (ms, token) => {
  const { state, ask } = gateOver();
  expect(await ask(token)).toBeUndefined();
  state.now = ms - 1;
  await ask(token);
  expect(state.reviews).toBe(1);
  state.now = ms;
  await ask(token);
  expect(state.reviews).toBe(2);
});

test('only so many reviews are remembered', async () => {
  const { state, ask } = gateOver();
  for (let i = 0; i <= 256; i++) await ask(`token${i}`);
  await ask('token0');
  expect(state.reviews).toBe(258);
});

test('a review that ignores the audience admits nobody', async () => {
  const { ask } = gateOver({ authenticated: true, user: { username: 'team:a' } });
  expect(await ask('token')).toMatchObject({ status: 401 });
});

test.each([
  [{ ZEROLOOP_OIDC_AUDIENCE: 'us' }, 'ZEROLOOP_OIDC_SUBJECTS: must be set'],
  [{ ZEROLOOP_OIDC_SUBJECTS: 'a' }, 'ZEROLOOP_OIDC_AUDIENCE: must be set'],
  [{ ZEROLOOP_SINK_AUDIENCE: 'us' }, 'ZEROLOOP_SINK_TOKEN_FILE: must be set'],
  ...['*', ',', 'a*b', 'a b'].map((text) => [
    { ZEROLOOP_OIDC_AUDIENCE: 'us', ZEROLOOP_OIDC_SUBJECTS: text },
    'no subject',
  ]),
])('%j is refused', (env, message) => {
  expect(() => readConfig(timerFunction.definition, env)).toThrow(message);
});

test("an alarm that rings the function's own Service asks for the function's audience", () => {
  const env = { K_SERVICE: 'timer', ZEROLOOP_OIDC_AUDIENCE: 'us', ZEROLOOP_OIDC_SUBJECTS: 'a' };
  expect(readConfig(timerFunction.definition, env).alarmSink).toMatchObject({ audience: 'us' });
});

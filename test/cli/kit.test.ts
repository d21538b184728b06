import { expect, test } from 'vitest';
import { builtInFunctions } from '../../cli/functions.ts';
import { functionForKind, printable, resolveTarget, table } from '../../cli/kit/index.ts';
import { passes } from '../../cli/manifests/trigger.ts';
import { inheritedSettings } from '../../cli/sandbox/sandbox.ts';
import { shellLine } from '../../cli/send/curl.ts';
import { run, zeroloop } from './support.ts';

test.each([
  'ChaosSchedule',
  'CHAOSSCHEDULES',
  'chaosschedules.litmuschaos.io',
  'chaosschedule.v1alpha1.litmuschaos.io',
  'chaos-schedule',
])('%s names a kind', async (kind) => {
  const { ref } = await resolveTarget(`${kind}/a.b`, { namespace: 'shop' });
  expect(ref).toEqual({ apiVersion: 'litmuschaos.io/v1alpha1', kind: 'ChaosSchedule', namespace: 'shop', name: 'a.b' });
});

test.each([
  ['inspectplna/a', 'did you mean inspectplan?'],
  ['pod/a', 'choose one of application, chaosschedule'],
  ['nightly', 'is not kind/name'],
  ['work/shop/a', 'a namespace goes after -n'],
  ['work/A B', 'no Work can be named "A B"'],
])('%s is refused', (target, message) => expect(resolveTarget(target, { namespace: 'a' })).rejects.toThrow(message));

test("a function's name chooses between two that share a kind", () => {
  const work = functionForKind('work', builtInFunctions);
  const twin = { ...work, definition: { ...work.definition, name: 'audit' } };
  expect(() => functionForKind('works', [work, twin])).toThrow('work/<name> or audit/<name>');
  expect(functionForKind('audit', [work, twin])).toBe(twin);
  expect(functionForKind('work', [work, twin])).toBe(work);
});

test('text from a cluster cannot steer the terminal', () => {
  expect(printable('a\x1b[2J\u009b\u202e\r\nb\r')).toBe('a\\u001b[2J\\u009b\\u202e b\\u000d');
});

test('colour does not shift a column', () => {
  expect(
    table([
      ['\x1b[32mab\x1b[0m', 'x'],
      ['abc', 'y'],
    ]),
  ).toEqual(['\x1b[32mab\x1b[0m    x', 'abc   y']);
});

test('a shell reads a printed line back as the same words', async () => {
  const words = ["it's", '$HOME', '"a b"', '*', '', '\\', '~', '{a,b}', 'a&b', '#'];
  const { stdout } = await run('sh', ['-c', shellLine(['printf', '%s\n', ...words])]);
  expect(stdout).toBe(`${words.join('\n')}\n`);
});

test.each(['--context', '--kubeconfig', '--objects-kubeconfig', '--instance'])(
  'an empty %s is refused',
  async (flag) => {
    const ran = await zeroloop(['uninstall', 'work', '--yes', flag, '']);
    expect(ran).toMatchObject({ code: 2, stderr: `zeroloop: ${flag} is empty\n` });
  },
);

test("an error's text cannot steer the terminal either", async () => {
  const { stderr } = await zeroloop(['uninstall', '--kubeconfig', 'absent\x1b[2J']);
  expect(stderr).toContain('absent\\u001b[2J');
});

test('the sandbox hands a function no way to a real cluster, whatever the variable is called', () => {
  const env = { ZEROLOOP_EDGE: 'a', ZEROLOOP_OBJECTS_KUBECONFIG: 'b', ZEROLOOP_DEADLINE: '5s' };
  expect(inheritedSettings({ clusters: [{ variable: 'ZEROLOOP_EDGE' }] }, env)).toEqual({ ZEROLOOP_DEADLINE: '5s' });
});

test('a filter that a user added to a Trigger is understood', () => {
  const filters = [{ not: { suffix: { type: '.delete' } } }];
  expect(['a.add', 'a.delete'].map((type) => passes(filters, { type }))).toEqual([true, false]);
});

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { expect, test } from 'vitest';
import { commandsIn, documented } from './documented.ts';
import { ROOT, zeroloop } from './support.ts';

const names = readdirSync(join(ROOT, 'cli/commands')).map((file) => file.replace(/\.ts$/, ''));
const pages = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'), { recursive: true }).map((file) => `docs/${file}`),
].filter((file) => file.endsWith('.md'));
const commands = new Map();
for (const name of names) {
  let help = '';
  const command = new Command(name).configureOutput({ writeOut: (text) => (help += text) });
  await (await import(`../../cli/commands/${name}.ts`)).define(command);
  command.outputHelp();
  commands.set(name, { help, flags: ['--help', ...command.options.flatMap(({ long, short }) => [long, short])] });
}

const flagsIn = (words) => words.filter((word) => /^--?[a-z]/.test(word)).map((word) => word.split('=')[0]);
const mistakesIn = ([name, ...words]) =>
  commands.has(name)
    ? flagsIn(words).flatMap((flag) => (commands.get(name).flags.includes(flag) ? [] : `${name} ${flag}`))
    : [name];

test('zeroloop --help lists every command', async () => {
  const { code, stdout } = await zeroloop(['--help']);
  expect(code).toBe(0);
  for (const name of names) expect(stdout).toMatch(new RegExp(`^  ${name} `, 'm'));
});

test.each(names)('%s --help has an example, whose flags exist', (name) => {
  const examples = commandsIn(commands.get(name).help.split(/^Examples?:/m)[1] ?? '');
  expect(examples.map(([command]) => command)).toContain(name);
  expect(examples.flatMap(mistakesIn)).toEqual([]);
});

test('the commands and flags in the docs exist', () => {
  expect(mistakesIn(['status', '--no-such'])).toEqual(['status --no-such']);
  const lines = pages.flatMap((page) => {
    const inline = readFileSync(join(ROOT, page), 'utf8').match(/(?<=`)zeroloop [a-z][^`\n]*(?=`)/g) ?? [];
    return [...documented(page), ...commandsIn(inline.join('\n'))].map((line) => ({ page, line }));
  });
  expect(lines.length).toBeGreaterThan(names.length);
  expect(lines.flatMap(({ page, line }) => mistakesIn(line).map((mistake) => `${page}: ${mistake}`))).toEqual([]);
});

test.each([
  ['docs/deploy.md', ['manifests']],
  ['docs/commands/operating.md', ['status', 'send', 'sweep']],
])('the flags that %s explains exist', (page, explained) => {
  const mentioned = readFileSync(join(ROOT, page), 'utf8').match(/(?<=`)--[a-z-]+/g);
  const existing = explained.flatMap((name) => commands.get(name).flags);
  // The first sweep's own.
  expect(mentioned.filter((flag) => flag !== '--url' && !existing.includes(flag))).toEqual([]);
});

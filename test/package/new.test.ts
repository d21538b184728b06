import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { makeTempFolder } from '../../cli/cluster/index.ts';
import { projectFunctions } from '../../cli/functions.ts';
import { UsageError } from '../../cli/program.ts';
import { createProject } from '../../cli/scaffold/project.ts';

const scratch = makeTempFolder();
afterAll(scratch.remove);

function folderWith(name, source) {
  const folder = join(scratch.path, name);
  mkdirSync(join(folder, 'functions/one'), { recursive: true });
  writeFileSync(join(folder, 'functions/one/index.ts'), source);
  return folder;
}

test('new overwrites nothing', async () => {
  const folder = folderWith('taken', 'mine');
  await expect(createProject('taken', folder)).rejects.toThrow('already exists');
  expect(readdirSync(folder)).toEqual(['functions']);
});

test.each(['', 'Backup', '../up', '7up', 'end-', 'a'.repeat(41), 'relay', 'work'])('new refuses %j', async (name) => {
  await expect(createProject(name, join(scratch.path, 'refused'))).rejects.toThrow(UsageError);
  expect(readdirSync(scratch.path)).not.toContain('refused');
});

test("another platform's functions folder is not run", async () => {
  expect(await projectFunctions(folderWith('other', 'throw new Error("ran")'))).toEqual([]);
});

test('a function that cannot be loaded is named, with the mend or the line', async () => {
  await expect(projectFunctions(folderWith('bare', "import 'zeroloop';"))).rejects.toThrow(
    /index.ts: .*export default/,
  );
  await expect(projectFunctions(folderWith('typo', "import 'zeroloop';\nlet = ;"))).rejects.toThrow(/index.ts:2:/);
});

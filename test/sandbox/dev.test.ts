import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { crdsOf, makeTempFolder, startChild } from '../../cli/cluster/index.ts';
import { projectFunctions } from '../../cli/functions.ts';
import { projectFiles } from '../../cli/scaffold/project.ts';
import { startCluster } from '../../cli/testing/index.ts';

const ZEROLOOP = fileURLToPath(new URL('../../cli/zeroloop', import.meta.url));

/** A new project, with nothing installed in it. */
function project() {
  const { path, remove } = makeTempFolder();
  onTestFinished(remove);
  /** By replacing the file, as editors do. */
  function save(file, text) {
    mkdirSync(dirname(join(path, file)), { recursive: true });
    writeFileSync(join(path, `${file}~`), text);
    renameSync(join(path, `${file}~`), join(path, file));
  }
  const files = projectFiles('nudge');
  for (const [file, text] of Object.entries(files)) save(file, text);
  function dev(...args) {
    const child = startChild(ZEROLOOP, ['dev', ...args], { cwd: path });
    onTestFinished(() => child.stop());
    let output = '';
    child.stdout.on('data', (text) => (output += text));
    return { ...child, says: (pattern) => expect.poll(() => output || child.tail()).toMatch(pattern) };
  }
  return { path, files, save, dev };
}

test('--once fails for a stalled example, and names it', async () => {
  const { files, save, dev } = project();
  save('examples/nudge/example.yaml', files['examples/nudge/example.yaml'].replace('5s', 'soon'));
  const sandbox = dev('--once');
  expect(await sandbox.exited).toBe(1);
  expect(sandbox.tail()).toMatch(/zeroloop: Reminder default\/tea is stalled: .*spec.after/);
});

test('--kubeconfig installs nothing, wakes by timers, keeps its context, and reloads', async () => {
  const { path, files, save, dev } = project();
  const cluster = await startCluster();
  onTestFinished(cluster.stop);
  const [source] = await projectFunctions(path);
  await cluster.controlPlane.installCrds(crdsOf([source]));
  await cluster.kubectl('delete', 'crd', 'pingsources.sources.knative.dev');
  const remind = (name, after, namespace = 'default') =>
    cluster.api.create(source.definition.for, { metadata: { name, namespace }, spec: { after } });
  await remind('early', '0s');
  await remind('elsewhere', '0s', 'kube-public');
  const kubeconfig = parse(readFileSync(cluster.kubeconfig, 'utf8'));
  save('config', JSON.stringify(kubeconfig));

  const running = dev('nudge', 'remedy', '--kubeconfig', 'config', '-n', 'default');
  await running.says(/Skipping remedy: .*no CRD.*This WRITES to https:\/\/127.*done +Reminder default\/early/s);
  save('config', JSON.stringify({ ...kubeconfig, 'current-context': 'another' }));

  const entry = 'functions/nudge/index.ts';
  save(entry, `${files[entry]}\nlet = ;`);
  await running.says(/not reloaded: functions\/nudge\/index.ts:\d+/);
  await remind('late', '1h');
  await running.says(/waiting +Reminder default\/late/);

  save('functions/nudge/lib/time.ts', 'export const soon = (now: Date): Date => new Date(+now + 1000);');
  save(entry, `import { soon } from './lib/time.ts';\n${files[entry].replace('wakeAt(dueAt)', 'wakeAt(soon(now))')}`);
  await running.says(/ reloaded +its.*ring +timer of Reminder default\/late.*waiting +Reminder default\/late/s);
  save('functions/nudge/lib/time.ts', "export const soon = (): Date => new Date('2999-01-01');");
  await running.says(/default\/late; wakes at 2999/);
  expect(await running.stop('SIGINT')).toBe(0);

  const phases = await cluster.kubectl(
    'get',
    'reminders',
    '-A',
    '-o=jsonpath={range .items[*]}{.metadata.name}={.status.phase} {end}',
  );
  expect(phases.trim()).toBe('early=Due late=Waiting elsewhere=');
  expect(await cluster.kubectl('get', 'crds,clusterroles,serviceaccounts', '-A', '-o=name')).not.toMatch(
    /\/.*(zeroloop|knative|remed)|\/nudge/,
  );

  await remind('vague', 'soon');
  const once = dev('--once', '--kubeconfig', 'config', '--context', kubeconfig['current-context']);
  expect(await once.exited).toBe(1);
  expect(once.tail()).toMatch(/zeroloop: nudge stalled Reminder default\/vague/);
});

test.each([[['--context', 'staging']], [['--kubeconfig', '']]])('%j is a usage error', async (args) => {
  expect(await project().dev(...args).exited).toBe(2);
});

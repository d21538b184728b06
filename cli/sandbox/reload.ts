import { existsSync, type FSWatcher, readdirSync, watch } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { messageOf } from '../../shared/api/errors.ts';
import { loadFunction } from '../build/load.ts';
import type { FunctionSource } from '../functions.ts';
import type { Notice } from './notice.ts';

/** Not an editor's swap or backup file. */
const SOURCE_FILE = /^[^.].*\.([cm]?[jt]s|json)$|^crds\.yaml$/;
/** One save is several changes. */
const SETTLE_MS = 150;

/** Calls `reload` with each new version of a function. One that cannot be loaded is reported, and the old one stays. */
export function reloadOnChange(
  { definition: { name }, entry }: FunctionSource,
  reload: (source: FunctionSource) => Promise<void>,
  notify: (notice: Notice) => void,
): { stop(): Promise<void> } {
  const watchers = new Map<string, FSWatcher>();
  let timer: NodeJS.Timeout | undefined;
  let isStopped = false;
  const complain = (problem: string): void => notify({ type: 'problem', function: name, problem });

  /** Folders, since editors save by replacing the file. */
  function follow(folders: string[]): void {
    for (const folder of folders) {
      if (isStopped || watchers.has(folder) || folder.split(sep).includes('node_modules') || !existsSync(folder))
        continue;
      const watcher = watch(folder, (_, file) => {
        if (!SOURCE_FILE.test(file ?? '')) return;
        clearTimeout(timer);
        timer = setTimeout(() => (latest = latest.then(refresh)), SETTLE_MS);
      });
      watchers.set(
        folder,
        watcher.on('error', (error) => complain(`cannot watch ${folder}: ${error.message}`)),
      );
    }
  }

  async function load(): Promise<FunctionSource> {
    follow(foldersUnder(dirname(entry)));
    const { definition, files } = await loadFunction(entry);
    follow(files.map((file) => dirname(file)));
    return { definition, entry };
  }

  async function refresh(): Promise<void> {
    try {
      // A folder that was replaced, as by a change of branch, needs a new watcher.
      const stale = [...watchers];
      watchers.clear();
      for (const [, watcher] of stale) watcher.close();
      follow(stale.map(([folder]) => folder));
      const source = await load();
      if (source.definition.name !== name) throw new Error('a new name needs a restart');
      if (isStopped) return;
      await reload(source);
      notify({ type: 'reloaded', function: name });
    } catch (error) {
      complain(`not reloaded: ${messageOf(error)}`);
    }
  }

  let latest: Promise<unknown> = load().catch((error) => complain(messageOf(error)));
  return {
    async stop(): Promise<void> {
      isStopped = true;
      clearTimeout(timer);
      for (const watcher of watchers.values()) watcher.close();
      await latest;
    },
  };
}

function foldersUnder(folder: string): string[] {
  const inner = readdirSync(folder, { withFileTypes: true }).filter(
    (each) => each.isDirectory() && each.name !== 'node_modules',
  );
  return [folder, ...inner.flatMap(({ name }) => foldersUnder(join(folder, name)))];
}

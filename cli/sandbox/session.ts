// What `zeroloop dev` does on any cluster: build, dispatch, log and reload.
import { once } from 'node:events';
import { join } from 'node:path';
import type { Connection } from '../../shared/connection/connection.ts';
import { bundleFunction } from '../build/bundle.ts';
import type { FunctionSource } from '../functions.ts';
import { type Dispatcher, startDispatcher } from './dispatcher.ts';
import { launchBundle } from './launch.ts';
import { formatNotice } from './log.ts';
import type { Notice } from './notice.ts';
import { reloadOnChange } from './reload.ts';

export interface DevOptions {
  functions: FunctionSource[];
  /** End once the objects have converged, and reject if they do not. */
  once: boolean;
  /** Ends the session, which then rejects unless it had no more to do. */
  signal: AbortSignal;
  colour: boolean;
  print(text: string): void;
}

export interface Stage {
  connection: Connection;
  /** For the bundles. */
  folder: string;
  alarms: 'stored' | 'timers';
  /** Readies the cluster for this version of a function, and gives its variables. */
  admit(source: FunctionSource): Promise<NodeJS.ProcessEnv>;
  /** Runs once the functions can be woken. Its text precedes the log. */
  open(dispatcher: Dispatcher): Promise<string>;
  /** For `once`: gives the closing line, or rejects. `notices` grows as the dispatcher runs. */
  confirm(dispatcher: Dispatcher, notices: Notice[]): Promise<string>;
}

export const ONCE_TIMEOUT_MS = 120_000;

export async function runSession(stage: Stage, options: DevOptions): Promise<void> {
  const { functions, signal, print } = options;
  const names = functions.map(({ definition }) => definition.name);
  const look = { colour: options.colour, nameWidth: Math.max(...[...names, 'sandbox'].map(({ length }) => length)) };
  const notices: Notice[] = [];
  const earlyLines: string[] = [];
  let log = (line: string): void => void earlyLines.push(line);
  function notify(notice: Notice): void {
    if (options.once) notices.push(notice);
    log(formatNotice(notice, new Date(), look));
  }

  const bundleOf = ({ definition }: FunctionSource): string => join(stage.folder, 'dist', `${definition.name}.js`);
  const settings = new Map<string, NodeJS.ProcessEnv>();
  async function install(source: FunctionSource): Promise<void> {
    settings.set(source.entry, await stage.admit(source));
    await bundleFunction(source.entry, bundleOf(source));
  }
  for (const source of functions) await install(source);
  signal.throwIfAborted();

  const dispatcher = await startDispatcher({
    functions,
    connection: stage.connection,
    alarms: stage.alarms,
    launch: (source, env, onLine) =>
      launchBundle([bundleOf(source)], { ...settings.get(source.entry), ...env }, onLine),
    notify,
  });
  const reload = async (source: FunctionSource): Promise<void> => {
    await install(source);
    await dispatcher.replace(source);
  };
  const watchers = options.once ? [] : functions.map((source) => reloadOnChange(source, reload, notify));
  try {
    print(await stage.open(dispatcher));
    for (const line of earlyLines) print(line);
    log = print;
    if (options.once) print(`\n${await stage.confirm(dispatcher, notices)}`);
    else if (!signal.aborted) await once(signal, 'abort');
  } finally {
    await Promise.all(watchers.map((watcher) => watcher.stop()));
    await dispatcher.stop();
  }
}

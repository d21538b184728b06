import { ApiError, messageOf } from '../../shared/api/errors.ts';
import type { KubeObject, ObjectRef } from '../../shared/api/kind.ts';
import { ALARM_OF, alarmTarget, annotatedTime, PingSource, WAKE_AT } from '../../shared/runtime/alarm-format.ts';
import { timestamp } from '../../shared/time/timestamp.ts';
import type { FunctionSource } from '../functions.ts';
import {
  type Flags,
  type Home,
  type InstalledFunction,
  installedFunctions,
  listIfServed,
  OBJECTS_KUBECONFIG,
  situationOf,
} from '../kit/index.ts';
import { UsageError } from '../program.ts';

/** One row, and one item of `-o json`. */
export interface FunctionStatus {
  function: string;
  instance: string;
  state: InstalledFunction['state'] | 'not-installed';
  pods: number;
  /** Those in its scope. `null` if they could not be counted. */
  objects: number | null;
  alarms: number;
  nextAlarm: { at: string; object: ObjectRef | null } | null;
  /** What is wrong. */
  problems: string[];
  /** Why the objects were not counted, where nothing is wrong. */
  note?: string;
}

/** Every installed function, and each other one that has objects or alarms here. With `names`, just those. */
export async function survey(
  home: Home,
  known: FunctionSource[],
  names: string[],
  flags: Flags,
): Promise<FunctionStatus[]> {
  const [installs, alarms] = await Promise.all([
    installedFunctions(home),
    listIfServed(home, PingSource, { [ALARM_OF]: true }),
  ]);
  const all = [...new Set([...known.map(({ definition }) => definition.name), ...installs.map(({ name }) => name)])];
  const rows = all
    .sort()
    .filter((name) => names.length === 0 || names.includes(name))
    .flatMap((name) => {
      const source = known.find(({ definition }) => definition.name === name);
      const own = installs.filter((installed) => installed.name === name);
      return (own.length > 0 ? own : [undefined]).map(async (installed): Promise<FunctionStatus> => {
        const instance = installed?.instance ?? name;
        const pending = alarms.filter(
          ({ metadata }) => metadata.labels?.[ALARM_OF] === instance && !metadata.deletionTimestamp,
        );
        const { problem, ...count } = await countObjects(home, source, installed, flags);
        return {
          function: name,
          instance,
          state: installed?.state ?? 'not-installed',
          pods: installed?.pods ?? 0,
          ...count,
          alarms: pending.length,
          nextAlarm: earliestOf(pending),
          problems: [installed?.problem, problem].flatMap((text) => text ?? []),
        };
      });
    });
  return (await Promise.all(rows)).filter(
    ({ state, objects, alarms }) => names.length > 0 || state !== 'not-installed' || objects || alarms,
  );
}

async function countObjects(
  home: Home,
  source: FunctionSource | undefined,
  installed: InstalledFunction | undefined,
  flags: Flags,
): Promise<{ objects: number | null; note?: string; problem?: string }> {
  if (!source) return { objects: null, note: "run this in the function's project to count its objects" };
  const kind = source.definition.for.unchecked;
  let isReadingSettings = true;
  try {
    // The flag is for those whose objects are elsewhere; the others in the table keep theirs at home.
    const own = installed && !installed.env[OBJECTS_KUBECONFIG] ? { ...flags, objectsKubeconfig: undefined } : flags;
    const { config, reach } = await situationOf(source, own, { home, installed });
    isReadingSettings = false;
    const { api } = reach(OBJECTS_KUBECONFIG);
    let objects = 0;
    for (const namespace of config.namespaces ?? [undefined]) {
      let token: string | undefined;
      do {
        const { items, next } = await api.page(kind, { namespace, token, metadataOnly: true });
        objects += items.filter(({ metadata }) => config.selector?.(metadata.labels) ?? true).length;
        token = next;
      } while (token);
    }
    return { objects };
  } catch (error) {
    const lacksAccess =
      error instanceof ApiError ? error.code === 403 : error instanceof UsageError && !isReadingSettings;
    return { objects: null, [lacksAccess || !installed ? 'note' : 'problem']: messageOf(error) };
  }
}

function earliestOf(alarms: KubeObject[]): FunctionStatus['nextAlarm'] {
  const [first] = alarms
    .flatMap((alarm) => {
      const at = annotatedTime(alarm, WAKE_AT);
      return at ? { at, alarm } : [];
    })
    .sort((a, b) => a.at.getTime() - b.at.getTime());
  return first ? { at: timestamp(first.at), object: alarmTarget(first.alarm) ?? null } : null;
}

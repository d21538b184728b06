import { isRecord, stringifyJson } from '../../../shared/api/json.ts';
import type { KubeObject } from '../../../shared/api/kind.ts';
import { dueTime } from './courier.ts';
import { identityOf } from './records.ts';
import type { Ending } from './trial.ts';

/** The server's own counts and times, which say how often and when an object was written. */
const ALWAYS_ASIDE = [
  'resourceVersion',
  'metadata.generation',
  'metadata.creationTimestamp',
  'metadata.deletionTimestamp',
  'metadata.managedFields',
];
const UID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

/** What is wrong with a run, given the undisturbed ones. Its end state must equal that of one of them. */
export function judge(run: Ending, references: Ending[], setAside: string[]): string[] {
  if (run.problems.length > 0) return run.problems;
  const aside = [...ALWAYS_ASIDE, ...setAside];
  const [closest = []] = references
    .map((reference) => [...unattended(run, reference), ...differences(stateOf(run, aside), stateOf(reference, aside))])
    .sort((a, b) => a.length - b.length);
  return [
    ...surplus(
      run.created,
      references.map(({ created }) => created),
    ).map((what) => `duplicate child: ${what}`),
    ...surplus(
      run.deleted,
      references.map(({ deleted }) => deleted),
    ).map((what) => `wrong deletion: ${what}`),
    ...closest,
  ];
}

function surplus(done: string[], references: string[][]): string[] {
  const count = (list: string[], identity: string): number => list.filter((each) => each === identity).length;
  return [...new Set(done)].flatMap((identity) => {
    const [times, most] = [count(done, identity), Math.max(...references.map((list) => count(list, identity)))];
    return times > most ? [`${identity}, ${times} against ${most} undisturbed`] : [];
  });
}

/** Judged before the sweep, which would hide both. */
function unattended({ beforeSweep }: Ending, reference: Ending): string[] {
  if (!beforeSweep) return [];
  const expected = reference.beforeSweep ?? [];
  const twin = (object: KubeObject, among: KubeObject[]): KubeObject | undefined =>
    among.find((other) => identityOf(other) === identityOf(object));
  const lost = expected.filter((alarm) => {
    const [wanted, found] = [dueTime(alarm), twin(alarm, beforeSweep)];
    return wanted && !(Number(found && dueTime(found)) <= wanted.getTime());
  });
  const stuck = beforeSweep.filter(
    (object) => object.metadata.deletionTimestamp && !twin(object, expected)?.metadata.deletionTimestamp,
  );
  return [
    ...lost.map((alarm) => `lost alarm: ${identityOf(alarm)}`),
    ...stuck.map((object) => `stuck finalizer: ${identityOf(object)}`),
  ];
}

type State = Map<string, Map<string, string>>;

/** Each object's fields by path, from its kind on. A uid is replaced by whose it is, so that a stale reference still shows. */
function stateOf({ objects, births, sink }: Ending, aside: string[]): State {
  const live = new Set(objects.map(({ metadata }) => metadata.uid));
  const named = (text: string): string =>
    text
      .replace(sink, '<sink>')
      .replace(UID, (uid) => `<${live.has(uid) ? '' : 'deleted '}${births.get(uid)?.identity ?? uid}>`);
  function* fields(value: unknown, path: string): Generator<[string, string]> {
    const plain = path.replace(/\[\d+\]/g, '');
    if (aside.some((end) => (end.endsWith('*') ? plain.includes(`.${end.slice(0, -1)}`) : plain.endsWith(`.${end}`))))
      return;
    if (Array.isArray(value)) for (const [index, item] of value.entries()) yield* fields(item, `${path}[${index}]`);
    else if (isRecord(value)) for (const [key, item] of Object.entries(value)) yield* fields(item, `${path}.${key}`);
    else if (value !== undefined) yield [named(path), named(stringifyJson(value))];
  }
  return new Map(
    objects.map((object) => {
      const isBeingDeleted = object.metadata.deletionTimestamp !== undefined;
      return [identityOf(object), new Map(fields({ ...object, isBeingDeleted }, `.${object.kind}`))];
    }),
  );
}

function differences(found: State, expected: State): string[] {
  return [...new Set([...expected.keys(), ...found.keys()])].flatMap((identity) => {
    const [is, was] = [found.get(identity), expected.get(identity)];
    if (!is || !was) return [`end state: ${identity} is ${is ? 'left over' : 'missing'}`];
    return [...new Set([...was.keys(), ...is.keys()])]
      .filter((path) => is.get(path) !== was.get(path))
      .map(
        (path) =>
          `end state: ${identity}${path.replace(/^\.\w+\./, ' ')} is ${is.get(path) ?? 'absent'}, not ${was.get(path) ?? 'absent'}`,
      );
  });
}

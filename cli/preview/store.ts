import { groupOf, type KindNames, type KubeObject, type ObjectKey } from '../../shared/api/kind.ts';

/** An object as the server has it, and as the preview has left it. `undefined` means absent. */
export interface Versions {
  real: KubeObject | undefined;
  current: KubeObject | undefined;
}

export interface Change {
  cluster: string;
  before: KubeObject | undefined;
  after: KubeObject | undefined;
  /** The server could not judge some write to it as it will the real one. */
  isEstimate: boolean;
}

/** What a preview has written to one cluster. */
export class Store {
  readonly name: string;
  readonly #kinds = new Map<string, Map<string, Versions>>();
  readonly #changes = new Map<Versions, Change>();
  #revision = 0;

  constructor(name: string) {
    this.name = name;
  }

  find(kind: KindNames, key: Partial<ObjectKey>): Versions | undefined {
    return this.#objectsOf(kind).get(idOf(kind, key));
  }

  all(kind: KindNames): KubeObject[] {
    return [...this.#objectsOf(kind).values()].flatMap(({ current }) => current ?? []);
  }

  /** One that no server gives out, so that a guard holds for this version only. */
  nextResourceVersion(): string {
    return `preview-${++this.#revision}`;
  }

  put(kind: KindNames, key: Partial<ObjectKey>, versions: Versions, after: Change['after'], isEstimate: boolean): void {
    const earlier = this.#changes.get(versions);
    this.#changes.set(versions, {
      cluster: this.name,
      before: earlier ? earlier.before : versions.current,
      after,
      isEstimate: isEstimate || (earlier?.isEstimate ?? false),
    });
    versions.current = after;
    this.#objectsOf(kind).set(idOf(kind, key), versions);
  }

  /** The net effect on each object since the last call, in the order of first writes. */
  takeChanges(): Change[] {
    const changes = [...this.#changes.values()];
    this.#changes.clear();
    return changes.filter(({ before, after }) => before ?? after).flatMap(withRecreation);
  }

  #objectsOf({ apiVersion, plural }: KindNames): Map<string, Versions> {
    const id = `${plural}.${groupOf(apiVersion)}`;
    const objects = this.#kinds.get(id) ?? new Map<string, Versions>();
    this.#kinds.set(id, objects);
    return objects;
  }
}

/** An object that is deleted and created again loses what it held, which an update would not say. */
function withRecreation(change: Change): Change[] {
  const { before, after } = change;
  if (!before || !after || before.metadata.uid === after.metadata.uid) return [change];
  return [
    { ...change, after: undefined, isEstimate: false },
    { ...change, before: undefined },
  ];
}

export function idOf({ namespaced }: KindNames, { namespace, name }: Partial<ObjectKey>): string {
  return `${namespaced ? namespace : ''}/${name}`;
}

// Where a workflow's outputs go. Any may have come from a Secret, in an earlier pass, and a template may reshape it on
// its way. So no search can find them all, and whatever takes an input is hidden by where it stands.
import { gunzipSync } from 'node:zlib';
import { decompress as unzstd } from 'fzstd';
import { isRecord, parseJson } from '../../shared/api/json.ts';

type Fields = Record<string, unknown>;

const LABEL = 'app.oam.dev/';
/** The component of an object that a step wrote. */
const NO_COMPONENT = '';
const BOOKKEEPING = /^((\w+\.)?oam|zeroloop)\.dev\//;
const IDENTITY = ['apiVersion', 'kind'];
/** These put their `message` in the status as it is. */
const SPEAKING_STEPS = ['print-message-in-status', 'suspend'];

export class Flows {
  /** `<namespace>/<Application>/<component>` of all that take an input, in any version that went by. */
  readonly #takers = new Set<string>();
  /** Names alone, as a status does not say whose it is. */
  readonly #components = new Set<unknown>();
  readonly #steps = new Set<unknown>();
  /** Who made each object. One that is being released no longer says so itself. */
  readonly #makers = new Map<string, Set<string>>();

  learn(fields: Fields): void {
    const { name, namespace, labels } = record(fields.metadata);
    const label = (key: string): unknown => record(labels)[LABEL + key];
    if (fields.kind === 'Application') this.#learnSource(`${namespace}/${name}`, { application: fields });
    if (fields.kind === 'ApplicationRevision') this.#learnSource(`${namespace}/${label('name')}`, unpacked(fields));
    if (!fields.kind || !label('name') || !label('namespace')) return;
    if (fields.kind === 'ResourceTracker' || fields.kind === 'ApplicationRevision') return;
    const maker = `${label('namespace')}/${label('name')}/${label('component') ?? NO_COMPONENT}`;
    this.#makers.set(idOf(fields), (this.#makers.get(idOf(fields)) ?? new Set<string>()).add(maker));
  }

  /** The record, with `hide` applied to the fields that an input may have reached. */
  without(fields: Fields, hide: (value: unknown) => unknown): Fields {
    const hiding = (within: unknown, isHidden: (key: string) => boolean): Fields =>
      Object.fromEntries(Object.entries(record(within)).map(([key, one]) => [key, isHidden(key) ? hide(one) : one]));
    const { name, type, phase, healthy } = fields;
    if (this.#steps.has(name) && SPEAKING_STEPS.includes(String(type)) && phase && phase !== 'failed') {
      return hiding(fields, (key) => key === 'message');
    }
    if (this.#components.has(name) && healthy !== undefined) {
      const said = (status: unknown): Fields => hiding(status, (key) => key === 'message' || key === 'details');
      return { ...said(fields), ...(Array.isArray(fields.traits) && { traits: fields.traits.map(said) }) };
    }
    if (![...(this.#makers.get(idOf(fields)) ?? [])].some((maker) => this.#takers.has(maker))) return fields;
    const metadata = { ...record(fields.metadata) };
    for (const map of ['labels', 'annotations'].filter((one) => metadata[one])) {
      metadata[map] = hiding(metadata[map], (key) => !BOOKKEEPING.test(key));
    }
    return { ...hiding(fields, (key) => key !== 'metadata' && !IDENTITY.includes(key)), metadata };
  }

  #learnSource(app: string, { application, workflow }: Fields): void {
    const spec = record(record(application).spec);
    const steps = [spec.workflow, workflow]
      .flatMap((one) => records(record(one).steps))
      .flatMap((step) => [step, ...records(step.subSteps)])
      .filter(takesInput);
    const components = [
      ...records(spec.components).flatMap((component) => (takesInput(component) ? [component.name] : [])),
      ...steps.map(({ type, properties }) =>
        type === 'apply-component' ? record(properties).component : NO_COMPONENT,
      ),
    ];
    for (const step of steps) this.#steps.add(step.name);
    for (const component of components) {
      this.#components.add(component);
      this.#takers.add(`${app}/${component}`);
    }
  }
}

/** A run's values are in a ConfigMap, which KubeVela's controller also copies to the revision's status. */
export function holdsValues({ kind, metadata, data }: Fields, key: string): boolean {
  if (key === 'workflowContext') return true;
  const isOwned = records(record(metadata).ownerReferences).some((owner) => owner.kind === 'Application');
  return key === 'data' && kind === 'ConfigMap' && isOwned && 'vars' in record(data);
}

/** The texts among a run's values, which a server may quote when it refuses one. */
export function textsOfValues(fields: Fields): string[] {
  if (!holdsValues(fields, 'data')) return [];
  return [...String(record(fields.data).vars).matchAll(/("(?:[^"\\\n]|\\.)*")(\s*:)?/g)]
    .filter(([, , colon]) => !colon)
    .map(([, quoted = '']) => orElse(() => String(parseJson(quoted)), quoted.slice(1, -1)));
}

function takesInput({ inputs }: Fields): boolean {
  return records(inputs).some(({ parameterKey }) => parameterKey);
}

function unpacked(revision: Fields): Fields {
  const spec = record(revision.spec);
  const { type, data } = record(spec.compression);
  if (!type) return spec;
  const bytes = Buffer.from(String(data), 'base64');
  return orElse(
    () => record(parseJson(Buffer.from(type === 'gzip' ? gunzipSync(bytes) : unzstd(bytes)).toString())),
    spec,
  );
}

function idOf({ kind, metadata }: Fields): string {
  return `${kind} ${record(metadata).namespace}/${record(metadata).name}`;
}

function record(value: unknown): Fields {
  return isRecord(value) ? value : {};
}

function records(value: unknown): Fields[] {
  return Array.isArray(value) ? value.filter(isRecord) : [];
}

function orElse<T>(read: () => T, fallback: T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}

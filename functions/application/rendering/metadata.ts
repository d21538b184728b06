import { isRecord } from 'zeroloop';
import { type App, RESTART } from '../kinds.ts';
import { ApplicationError, type Manifest, type Revision } from '../model.ts';
import { namespaceOf } from './inputs.ts';
import { fieldAt, pathText } from './tree.ts';

type Texts = Record<string, string>;

export const CLUSTER_LABEL = 'app.oam.dev/cluster';
const LABEL_FILTER = 'filter.oam.dev/label-keys';
const ANNOTATION_FILTER = 'filter.oam.dev/annotation-keys';
const LAST_APPLIED = 'app.oam.dev/last-applied-configuration';
const NEVER_ON_OBJECTS = [
  'kubectl.kubernetes.io/last-applied-configuration',
  'app.oam.dev/inplace-upgrade',
  LABEL_FILTER,
  ANNOTATION_FILTER,
];

/** Checks what we rely on, and leaves the rest to the API server. The name is `""` if the template gave none. */
export function toManifest(value: unknown, where: string): Manifest {
  const wrong = (field: string, mend: string): ApplicationError => new ApplicationError(`${where}${field}: ${mend}`);
  if (!isRecord(value)) throw wrong('', 'must be a Kubernetes object');
  const { apiVersion, kind } = value;
  const metadata = value.metadata ?? {};
  if (typeof apiVersion !== 'string' || !apiVersion) throw wrong('.apiVersion', 'is required');
  if (typeof kind !== 'string' || !kind) throw wrong('.kind', 'is required');
  if (!isRecord(metadata)) throw wrong('.metadata', 'must be a struct');

  const text = (field: string): string => {
    const given = metadata[field] ?? '';
    if (typeof given !== 'string') throw wrong(`.metadata.${field}`, 'must be a string');
    return given;
  };
  const texts = (field: string): Texts => {
    const given = metadata[field] ?? {};
    if (!isRecord(given)) throw wrong(`.metadata.${field}`, 'must be a struct');
    return Object.fromEntries(
      Object.entries(given).flatMap(([key, entry]) => {
        if (typeof entry === 'string') return [[key, entry]];
        if (entry === null) return [];
        throw wrong(`.${pathText(['metadata', field, key])}`, 'must be a string');
      }),
    );
  };
  const checked = { name: text('name'), namespace: text('namespace') };
  const maps = { labels: texts('labels'), annotations: texts('annotations') };
  return { ...value, apiVersion, kind, metadata: { ...metadata, ...checked, ...maps } };
}

/** A template says that it has no workload by giving neither. */
export function isNothing(value: unknown): boolean {
  return isRecord(value) && !fieldAt(value, 'apiVersion') && !fieldAt(value, 'kind');
}

/** They say whose an object is. */
export function ownerLabels(app: App, revision: Revision, component: string): Texts {
  return {
    'app.oam.dev/name': app.metadata.name,
    'app.oam.dev/namespace': namespaceOf(app),
    'app.oam.dev/component': component,
    'app.oam.dev/appRevision': revision.name,
  };
}

/** The object's own labels and annotations, with the Application's laid over them. */
export function inherited({ metadata }: Manifest, app: App): { labels: Texts; annotations: Texts } {
  const [labels, annotations] = [app.metadata.labels ?? {}, usersAnnotations(app)];
  const filter = (name: string): string[] => (annotations[name] ?? '').split(',').map((key) => key.trim());
  const [noLabels, noAnnotations] = [filter(LABEL_FILTER), [...NEVER_ON_OBJECTS, ...filter(ANNOTATION_FILTER)]];
  return {
    labels: { ...metadata.labels, ...without(labels, (key) => noLabels.includes(key)) },
    annotations: without({ ...metadata.annotations, ...annotations }, (key) => noAnnotations.includes(key)),
  };
}

/** Without those that controllers write or remove, which would change the objects of a template that copies them. */
export function usersAnnotations(app: App): Texts {
  return without(app.metadata.annotations ?? {}, isBookkeeping);
}

/** An Application that another one deploys carries that one's records. `-` and `skip` are the user's own request. */
function isBookkeeping(key: string, value: string): boolean {
  if (key === LAST_APPLIED) return value !== '-' && value !== 'skip';
  return key.startsWith('zeroloop.dev/') || key === 'app.oam.dev/last-applied-time' || key === RESTART;
}

function without(texts: Texts, isLeftOut: (key: string, value: string) => boolean): Texts {
  return Object.fromEntries(Object.entries(texts).filter(([key, value]) => !isLeftOut(key, value)));
}

export function withoutEmptyMetadata(manifest: Manifest): Manifest {
  const { namespace, annotations = {}, ...others } = manifest.metadata;
  const metadata = {
    ...others,
    ...(namespace && { namespace }),
    ...(Object.keys(annotations).length > 0 && { annotations }),
  };
  return { ...manifest, metadata };
}

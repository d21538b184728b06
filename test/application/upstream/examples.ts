// Finds upstream's example Applications, and what each needs beside it.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CORE_SCHEMA, loadAll } from 'js-yaml';
import { stagesOf } from './example-stages.ts';

export const SYSTEM_NAMESPACE = 'vela-system';
const API_VERSION = 'core.oam.dev/v1beta1';
const COMPANION_KINDS = ['Policy', 'Workflow', 'ConfigMap', 'Secret'];
/** These come from an add-on, so the one Terraform definition among the examples stands in for them. */
const TERRAFORM_TYPES = /^(alibaba|aws)-/;

/** Kubernetes no longer serves this version of Ingress, so a CRD in another group takes its objects. */
const RETIRED_INGRESS = ['networking.k8s.io/v1beta1', 'retired.example.com/v1beta1'];

export function builtInDefinitions(source) {
  const folder = join(source, 'charts/vela-core/templates/defwithtemplate');
  return readdirSync(folder).flatMap((file) =>
    parse(readFileSync(join(folder, file), 'utf8').replace(/\{\{ include "[^"]*" \. \}\}/g, SYSTEM_NAMESPACE)),
  );
}

/** Each is a case, moved to a namespace of its own. */
export function findExamples(source, cue) {
  const root = join(source, 'docs/examples');
  const documents = readdirSync(root, { recursive: true, encoding: 'utf8' })
    .sort()
    .flatMap((file) => objectsIn(join(root, file), cue).map((object) => ({ file, object })));
  const builtIn = new Set(builtInDefinitions(source).map(({ kind, metadata }) => `${kind}/${metadata.name}`));
  const applications = documents.filter(
    ({ object }) => object.kind === 'Application' && object.apiVersion === API_VERSION,
  );

  const claimed = new Set();

  return applications.map((found) => {
    const { file, object } = found;
    const siblings = applications.filter((other) => other.file === file);
    const id = siblings.length > 1 ? `${file}#${siblings.indexOf(found) + 1}` : file;
    const namespace = `example-${createHash('sha256').update(id).digest('hex').slice(0, 6)}`;
    const companions = [
      ...typesOf(object).flatMap(([kind, name]) => definitionFor(kind, name, file, documents, builtIn) ?? []),
      ...documents
        .filter((each) => each.file === file && COMPANION_KINDS.includes(each.object.kind))
        .map((each) => each.object),
    ];
    const namespaces = new Set([namespace]);
    const move = (each) => moved(each, object.metadata.namespace ?? 'default', namespace, namespaces);
    const [application, ...others] = [object, ...companions].map(move);
    // Whichever came first would own a Namespace that two examples share, and the first rush could use up a time-out.
    const made = namespacesMadeBy(object);
    const isLate = made.some((name) => claimed.has(name)) || object.spec.workflow?.steps?.some((step) => step.timeout);
    for (const name of made) claimed.add(name);
    const needsMembers = /hangzhou|cluster0/.test(JSON.stringify([application, others]));
    return { id, namespace, namespaces: [...namespaces], needsMembers, stages: stagesOf(application, others, isLate) };
  });
}

function namespacesMadeBy({ spec: { components = [] } }) {
  return components.flatMap(({ name, properties }) =>
    (properties?.objects ?? [])
      .filter(({ kind }) => kind === 'Namespace')
      .map(({ metadata }) => metadata?.name ?? name),
  );
}

function objectsIn(path, cue) {
  if (path.endsWith('.cue')) return [definitionFromCue(readFileSync(path, 'utf8'), cue)];
  if (/\.ya?ml$/.test(path)) return parse(readFileSync(path, 'utf8'));
  if (!path.endsWith('.md')) return [];
  return [...readFileSync(path, 'utf8').matchAll(/```ya?ml\s*\n([\s\S]*?)```/g)].flatMap(([, block]) => parse(block));
}

function parse(text) {
  try {
    const documents = loadAll(text.replaceAll(...RETIRED_INGRESS), null, { json: true, schema: CORE_SCHEMA });
    return documents.filter((each) => each?.kind && each.metadata?.name);
  } catch {
    // Some are sketches with "..." in them, which nobody could apply.
    return [];
  }
}

/** The form that `vela def apply` takes: a header named after the definition, then `template`. */
function definitionFromCue(text, cue) {
  const [, header, template] = /^([\s\S]*?)^template: \{([\s\S]*)\}\s*$/m.exec(text);
  const [[name, { type, attributes }]] = Object.entries(
    JSON.parse(execFileSync(cue, ['export', '-'], { input: header })),
  );
  const kind = `${type[0].toUpperCase()}${type.slice(1)}Definition`;
  return {
    apiVersion: API_VERSION,
    kind,
    metadata: { name },
    spec: { ...attributes, schematic: { cue: { template } } },
  };
}

function typesOf({ spec: { components = [], policies = [], workflow } }) {
  const steps = (workflow?.steps ?? []).flatMap((step) => [step, ...(step.subSteps ?? [])]);
  const traits = components.flatMap((component) => component.traits ?? []);
  return Object.entries({ Component: components, Trait: traits, Policy: policies, WorkflowStep: steps }).flatMap(
    ([role, items]) => [...new Set(items.map(({ type }) => type))].map((type) => [`${role}Definition`, type]),
  );
}

/** The one in the example's own folder, else the built-in one (`undefined`), else the nearest in another folder. */
function definitionFor(kind, name, file, documents, builtIn) {
  const named = documents.filter(({ object }) => object.kind === kind && object.metadata.name === name);
  const inFolder = (folder) => named.find((each) => each.file.startsWith(`${folder}/`))?.object;
  const own = inFolder(dirname(file));
  if (own || builtIn.has(`${kind}/${name}`)) return own;
  const terraform =
    TERRAFORM_TYPES.test(name) && documents.find(({ object }) => object.spec?.schematic?.terraform)?.object;
  if (terraform) return { ...terraform, metadata: { ...terraform.metadata, name } };
  return inFolder(file.split('/')[0]) ?? named[0]?.object;
}

function moved(object, from, to, namespaces) {
  const copy = JSON.parse(JSON.stringify(object), (key, value) => (key === 'namespace' && value === from ? to : value));
  for (const { type, properties } of copy.spec?.policies ?? [copy]) {
    if (type !== 'topology' || !properties?.namespace || properties.namespace === to) continue;
    properties.namespace = `${to}-${properties.namespace}`;
    namespaces.add(properties.namespace);
  }
  const { name, labels, annotations } = copy.metadata;
  return { ...copy, metadata: { name, namespace: to, labels, annotations }, status: undefined };
}

import { createHash } from 'node:crypto';
import type { FunctionDefinition } from '../../shared/function.ts';
import { baseOf } from './base.ts';
import { installJob } from './install-job.ts';
import { DEFAULT_NAMESPACE, type InstallOptions, SHARED_NAME } from './manifest.ts';
import { oidcComponent } from './oidc.ts';
import { rbacOf, sourceRbacOf } from './rbac.ts';
import { relayDeployment, remoteRbacOf } from './relay.ts';
import { servingOf } from './service.ts';
import { resourcesOf } from './source.ts';
import { yamlOf } from './yaml.ts';

/** Text by path. */
type Files = Record<string, string>;

/** The image is a placeholder, which a kustomization's `images` replaces. */
const OPTIONS: InstallOptions = { namespace: DEFAULT_NAMESPACE, image: 'zeroloop' };
const KUSTOMIZATION = { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization' };
const COMPONENT = { apiVersion: 'kustomize.config.k8s.io/v1alpha1', kind: 'Component' };
/** Kustomize leaves an object with this annotation out of its output. */
const LOCAL_CONFIG = 'config.kubernetes.io/local-config';

/** Every file of knative/. */
export function kustomizeTree(definitions: FunctionDefinition[]): Files {
  refuseSharedKinds(definitions);
  const components = [
    ...definitions.map(watchedComponent),
    ...definitions.filter(({ relayable }) => relayable).map(relayedComponent),
  ];
  return Object.assign(allInOne(definitions), base(), ...components, oidc(definitions));
}

function allInOne(definitions: FunctionDefinition[]): Files {
  const kustomization = {
    ...KUSTOMIZATION,
    resources: ['base'],
    components: definitions.map(({ name }) => `components/${name}`),
    images: [{ name: OPTIONS.image, newName: OPTIONS.image, newTag: 'latest' }],
  };
  const note = 'Every function. One missing API group stops the event source: see docs/deploy.md to pick components.';
  return { 'kustomization.yaml': yamlFile([kustomization], note) };
}

function base(): Files {
  const jobNames = {
    images: [{ kind: 'ConfigMap', path: 'data/image' }],
    nameReference: [{ kind: 'ConfigMap', version: 'v1', fieldSpecs: [{ kind: 'Job', path: 'metadata/name' }] }],
  };
  const shared = baseOf([], OPTIONS.namespace);
  for (const { kind, metadata } of shared) {
    if (kind === 'ApiServerSource') metadata.annotations = { ...metadata.annotations, [LOCAL_CONFIG]: 'true' };
  }
  return {
    'base/kustomization.yaml': yamlFile(
      [{ ...KUSTOMIZATION, resources: ['shared.yaml'], configurations: ['job-names.yaml'] }],
      'Knative refuses a source that lists no kind, so it is left out until a component adds one.',
    ),
    'base/shared.yaml': yamlFile(shared),
    'base/job-names.yaml': yamlFile(
      [jobNames],
      "A Job cannot be changed, so an upgrade needs a new one. Kustomize hashes only ConfigMaps' names: each Job takes",
      'the name of a ConfigMap that is never applied, and that holds the image and a digest of the manifests.',
    ),
  };
}

function watchedComponent(definition: FunctionDefinition): Files {
  const resources = {
    ...functionFiles(definition, OPTIONS),
    'source-rbac.yaml': yamlFile(sourceRbacOf(definition, OPTIONS.namespace)),
  };
  const additions = resourcesOf([definition]).map((value) => ({ op: 'add', path: '/spec/resources/-', value }));
  // Added first, since an earlier component may have removed it already.
  const path = `/metadata/annotations/${LOCAL_CONFIG.replace('/', '~1')}`;
  const inclusion = [
    { op: 'add', path, value: 'true' },
    { op: 'remove', path },
  ];
  const patches = [{ path: 'source-kinds.yaml', target: { kind: 'ApiServerSource', name: SHARED_NAME } }];
  return inFolder(`components/${definition.name}`, {
    ...resources,
    'source-kinds.yaml': yamlFile(
      [[...additions, ...inclusion]],
      'Adds the kinds, and brings the source into the output.',
    ),
    'kustomization.yaml': yamlFile([{ ...componentOf(definition, resources), patches }]),
  });
}

/** Kustomize can remove a list's entry only by its position, so this stands in for the other and never adds the kinds. */
function relayedComponent(definition: FunctionDefinition): Files {
  const { name } = definition;
  const options = { ...OPTIONS, relayed: true };
  const resources = {
    ...functionFiles(definition, options),
    'relay.yaml': yamlFile([relayDeployment(definition, options)]),
  };
  return inFolder(`components/${name}-relay`, {
    ...resources,
    'remote-rbac.yaml': yamlFile(
      remoteRbacOf(definition, options),
      'No part of the component: apply it to the cluster that holds the objects. See docs/relay.md.',
    ),
    'kustomization.yaml': yamlFile(
      [componentOf(definition, resources)],
      `List this in place of components/${name} when the objects are in another cluster. See docs/relay.md.`,
    ),
  });
}

function oidc(definitions: FunctionDefinition[]): Files {
  const names = definitions.map(({ name }) => name);
  const { patches, values, replacements } = oidcComponent(names, OPTIONS.namespace);
  const inline = patches.map(({ target, operations }) => ({ target, patch: yamlOf([operations]) }));
  return inFolder('components/oidc', {
    'values.yaml': yamlFile([values]),
    'kustomization.yaml': yamlFile(
      [{ ...COMPONENT, resources: ['values.yaml'], patches: inline, replacements }],
      "List this after the functions when Knative's authentication-oidc is on. See docs/authentication.md.",
    ),
  });
}

function functionFiles(definition: FunctionDefinition, options: InstallOptions): Files {
  return {
    'rbac.yaml': yamlFile(rbacOf(definition, options)),
    'service.yaml': yamlFile(servingOf(definition, options)),
    'install-job.yaml': yamlFile([installJob(definition.name, options)]),
  };
}

function componentOf({ name }: FunctionDefinition, resources: Files): object {
  const digest = createHash('sha256').update(Object.values(resources).join('')).digest('hex').slice(0, 16);
  return {
    ...COMPONENT,
    resources: Object.keys(resources),
    configMapGenerator: [
      {
        name: installJob(name, OPTIONS).metadata.name,
        namespace: OPTIONS.namespace,
        literals: [`image=${OPTIONS.image}`, `manifests=${digest}`],
        options: { annotations: { [LOCAL_CONFIG]: 'true' } },
      },
    ],
  };
}

function inFolder(folder: string, files: Files): Files {
  return Object.fromEntries(Object.entries(files).map(([file, text]) => [`${folder}/${file}`, text]));
}

/** A component can only append to the source's list, so two that overlap would have each change sent twice. */
function refuseSharedKinds(definitions: FunctionDefinition[]): void {
  for (const [index, a] of definitions.entries()) {
    for (const b of definitions.slice(index + 1)) {
      if (resourcesOf([a, b]).length < resourcesOf([a]).length + resourcesOf([b]).length) {
        throw new Error(`${a.name} and ${b.name} watch the same objects, so they cannot be separate components`);
      }
    }
  }
}

function yamlFile(documents: object[], ...notes: string[]): string {
  const header = ['Written by `npm run generate`.', ...notes].map((line) => `# ${line}\n`).join('');
  return header + yamlOf(documents);
}

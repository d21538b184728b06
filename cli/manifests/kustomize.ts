import { createHash } from 'node:crypto';
import { stringify } from 'yaml';
import type { FunctionDefinition } from '../../shared/function.ts';
import { baseOf } from './base.ts';
import { installJob } from './install-job.ts';
import { DEFAULT_NAMESPACE, type InstallOptions, SHARED_NAME } from './manifest.ts';
import { rbacOf, sourceRbacOf } from './rbac.ts';
import { servingOf } from './service.ts';
import { resourcesOf } from './source.ts';

/** Text by path. */
type Files = Record<string, string>;

/** The image is a placeholder, which a kustomization's `images` replaces. */
const OPTIONS: InstallOptions = { namespace: DEFAULT_NAMESPACE, image: 'zeroloop' };
const KUSTOMIZATION = { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization' };
const COMPONENT = { apiVersion: 'kustomize.config.k8s.io/v1alpha1', kind: 'Component' };

/** Every file of knative/. */
export function kustomizeTree(definitions: FunctionDefinition[]): Files {
  refuseSharedKinds(definitions);
  return Object.assign(allInOne(definitions), base(), ...definitions.map(component));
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
  return {
    'base/kustomization.yaml': yamlFile(
      [{ ...KUSTOMIZATION, resources: ['shared.yaml'], configurations: ['job-names.yaml'] }],
      'Needs at least one component, since Knative refuses a source that lists no kind.',
    ),
    'base/shared.yaml': yamlFile(baseOf([], OPTIONS.namespace)),
    'base/job-names.yaml': yamlFile(
      [jobNames],
      "A Job cannot be changed, so an upgrade needs a new one. Kustomize hashes only ConfigMaps' names: each Job takes",
      'the name of a ConfigMap that is never applied, and that holds the image and a digest of the manifests.',
    ),
  };
}

function component(definition: FunctionDefinition): Files {
  const { namespace, image } = OPTIONS;
  const job = installJob(definition.name, OPTIONS);
  const resources: Files = {
    'rbac.yaml': yamlFile(rbacOf(definition, OPTIONS)),
    'source-rbac.yaml': yamlFile(sourceRbacOf(definition, namespace)),
    'service.yaml': yamlFile(servingOf(definition, OPTIONS)),
    'install-job.yaml': yamlFile([job]),
  };
  const digest = createHash('sha256').update(Object.values(resources).join('')).digest('hex').slice(0, 16);
  const files: Files = {
    ...resources,
    'source-kinds.yaml': yamlFile([
      resourcesOf([definition]).map((value) => ({ op: 'add', path: '/spec/resources/-', value })),
    ]),
    'kustomization.yaml': yamlFile([
      {
        ...COMPONENT,
        resources: Object.keys(resources),
        patches: [{ path: 'source-kinds.yaml', target: { kind: 'ApiServerSource', name: SHARED_NAME } }],
        configMapGenerator: [
          {
            name: job.metadata.name,
            namespace,
            literals: [`image=${image}`, `manifests=${digest}`],
            options: { annotations: { 'config.kubernetes.io/local-config': 'true' } },
          },
        ],
      },
    ]),
  };
  return Object.fromEntries(
    Object.entries(files).map(([file, text]) => [`components/${definition.name}/${file}`, text]),
  );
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
  // Kubernetes reads YAML 1.1, in which a bare `on` or `y` is a boolean.
  const options = { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 } as const;
  return header + documents.map((document) => stringify(document, options)).join('---\n');
}

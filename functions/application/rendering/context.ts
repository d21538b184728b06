import { readsContext } from '../cue/index.ts';
import { type Instance, LOCAL } from '../model.ts';
import { hashOf } from './hash.ts';
import { namespaceOf, type RenderInputs } from './inputs.ts';
import { usersAnnotations } from './metadata.ts';
import { type Fields, fieldAt } from './tree.ts';

type Subject = Pick<Instance, 'cluster' | 'namespace' | 'replicaKey'> & { name: string; spec: unknown };

/** The part of `context` that components, traits and policies share. */
export async function contextFor(subject: Subject, templates: string[], inputs: RenderInputs): Promise<Fields> {
  const { app, revision, clusters } = inputs;
  const cluster = subject.cluster || LOCAL;
  const annotations = usersAnnotations(app);
  const needsVersion = templates.some((template) => readsContext(template, 'clusterVersion'));
  return {
    name: subject.name,
    namespace: subject.namespace || namespaceOf(app),
    appName: app.metadata.name,
    appRevision: revision.name,
    appRevisionNum: revision.revision,
    revision: hashOf(subject.spec),
    appLabels: app.metadata.labels ?? {},
    appAnnotations: annotations,
    components: app.spec.components,
    parameter: fieldAt(subject.spec, 'properties') ?? {},
    cluster,
    ...(needsVersion && { clusterVersion: await clusters.version(cluster) }),
    publishVersion: annotations['app.oam.dev/publishVersion'] ?? '',
    workflowName: annotations['app.oam.dev/workflowName'] ?? '',
    replicaKey: subject.replicaKey ?? '',
  };
}

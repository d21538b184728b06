import { execFileSync } from 'node:child_process';
import { request } from '../../../cli/cluster/requests.ts';
import { unpack } from '../../../functions/application/tracking/compression.ts';
import { listAt } from './readiness.ts';

const GROUP = '/apis/core.oam.dev/v1beta1';
export const APPLICATIONS = `${GROUP}/applications`;
const OWNER = 'app.oam.dev/namespace';
const BOOKKEEPING = ['ResourceTracker', 'ApplicationRevision'];
/** Sources, and what was released or is only read, have no owner's labels. */
const ALSO_UNLABELLED = ['ConfigMap', 'Secret', 'Service', 'Deployment', 'PersistentVolumeClaim'];

/** By case: its Applications, trackers and revisions, and its objects of any kind in any cluster. */
export async function snapshot(world, cases, cue) {
  const [applications, trackers, revisions, configMaps] = await Promise.all(
    [APPLICATIONS, `${GROUP}/resourcetrackers`, `${GROUP}/applicationrevisions`, '/api/v1/configmaps'].map((path) =>
      listAt(world.hub, path),
    ),
  );
  const objects = (await Promise.all(world.clusters.map(objectsIn))).flat();
  const results = {};
  for (const { id, namespace, namespaces } of cases) {
    const isHere = ({ metadata }) => metadata.namespace === namespace;
    const isOwn = ({ metadata }) =>
      metadata.labels?.[OWNER] ? metadata.labels[OWNER] === namespace : namespaces.includes(metadata.namespace);
    const valuesOf = ({ workflow } = {}) =>
      valuesIn(
        configMaps.filter(isHere).find(({ metadata }) => metadata.name === workflow?.contextBackend?.name),
        cue,
      );
    results[id] = {
      applications: await byName(applications.filter(isHere), ({ status }) => ({
        status: status ?? {},
        values: valuesOf(status),
      })),
      trackers: await byName(trackers.filter(isOwn), contentsOf),
      revisions: await byName(revisions.filter(isHere), ({ metadata, status }) => ({
        publishVersion: metadata.annotations?.['app.oam.dev/publishVersion'],
        succeeded: status?.succeeded ?? false,
      })),
      objects: objects.filter(({ object }) => isOwn(object)),
    };
  }
  return results;
}

async function byName(objects, describe) {
  return Object.fromEntries(await Promise.all(objects.map(async (each) => [each.metadata.name, await describe(each)])));
}

function valuesIn(configMap, cue) {
  const input = configMap?.data?.vars ?? '';
  return /[^\s{}]/.test(input)
    ? JSON.parse(execFileSync(cue, ['export', '-'], { input, env: { ...process.env, CUE_REGISTRY: 'none' } }))
    : {};
}

async function contentsOf(tracker) {
  const { metadata, spec } = tracker;
  return {
    type: spec.type,
    generation: spec.applicationGeneration,
    revision: metadata.labels['app.oam.dev/appRevision'],
    isTerminating: Boolean(metadata.deletionTimestamp),
    entries: ((await unpack(tracker)) ?? spec.managedResources ?? []).map(({ raw, ...entry }) => ({
      ...entry,
      hasManifest: Boolean(raw),
    })),
  };
}

async function objectsIn({ names, cluster }) {
  const { groups } = await request(cluster.connection, 'GET', '/apis');
  const found = [];
  for (const apiVersion of ['v1', ...groups.map((group) => group.preferredVersion.groupVersion)]) {
    const base = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    const { resources } = await request(cluster.connection, 'GET', base);
    for (const { name, kind, verbs } of resources) {
      if (!verbs.includes('watch') || BOOKKEEPING.includes(kind)) continue;
      const query = ALSO_UNLABELLED.includes(kind) ? '' : `?labelSelector=${OWNER}`;
      for (const item of await listAt(cluster, `${base}/${name}${query}`)) {
        // Such as a workflow's context, whose values are compared, and the schema that upstream keeps for a definition.
        const isWorkingState = !item.metadata.labels?.[OWNER] && item.metadata.ownerReferences;
        if (isWorkingState) continue;
        const metadata = { ...item.metadata, managedFields: undefined };
        found.push({ cluster: Object.keys(names)[0], object: { ...item, apiVersion, kind, metadata } });
      }
    }
  }
  return found;
}

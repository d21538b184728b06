import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { bundleRelay } from '../../cli/build/bundle.ts';
import { installRbac, listenOnLoopback } from '../../cli/cluster/index.ts';
import { parseYaml } from '../../cli/cluster/requests.ts';
import { builtInFunctions } from '../../cli/functions.ts';
import { KNATIVE } from '../knative/kustomize.ts';

/** As `npm run build` makes dist/relay.js. */
export async function buildRelay(folder) {
  const bundle = join(folder, 'relay.js');
  await bundleRelay(builtInFunctions, bundle);
  return bundle;
}

const remoteRbacPath = (name) => join(KNATIVE, `components/${name}-relay/remote-rbac.yaml`);

/** Applies the shipped file as the docs say, and waits until the server honours it. */
export async function installRemoteRbac(cluster, name, namespace) {
  await cluster.kubectl('apply', '--validate=strict', `--namespace=${namespace}`, '-f', remoteRbacPath(name));
  const manifests = parseYaml(readFileSync(remoteRbacPath(name), 'utf8')).map((manifest) => ({
    ...manifest,
    metadata: { ...(!/^(Cluster|Namespace)/.test(manifest.kind) && { namespace }), ...manifest.metadata },
    ...(manifest.subjects && { subjects: manifest.subjects.map((subject) => ({ namespace, ...subject })) }),
  }));
  await installRbac(cluster.controlPlane, manifests);
  return { name, namespace };
}

/** A path to the server whose open connections can go dead without closing, as behind a NAT that forgot them. */
export async function startLink(server) {
  const sockets = [];
  const link = createServer((near) => {
    const far = connect(Number(new URL(server).port), '127.0.0.1');
    for (const socket of [near, far]) sockets.push(socket.on('error', () => {}));
    near.pipe(far).pipe(near);
  });
  const url = `https://127.0.0.1:${await listenOnLoopback(link)}`;
  onTestFinished(async () => {
    for (const socket of sockets) socket.destroy();
    await once(link.close(), 'close');
  });
  return { url, goSilent: () => sockets.map((socket) => socket.unpipe()) };
}

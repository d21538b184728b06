import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Connection } from '../../shared/connection/connection.ts';
import { eventually } from './eventually.ts';
import { apply, type Manifest, parseYaml, request } from './requests.ts';

const PING_SOURCE_STAND_IN = fileURLToPath(new URL('pingsource-crd.yaml', import.meta.url));

export interface Crd extends Manifest {
  spec: {
    group: string;
    names: { plural: string };
    versions: { name: string; served: boolean }[];
    conversion?: object;
  };
}

interface Discovery {
  items: { metadata: { name: string }; versions: { version: string; resources?: { resource: string }[] }[] }[];
}

/** The PingSource and the `crds.yaml` beside each entry. A CRD of the same name in `folder` replaces a stand-in. */
export function crdsOf(functions: { entry: string }[], folder = process.env.ZEROLOOP_TEST_CRDS): Crd[] {
  const files = functions.map(({ entry }) => join(dirname(entry), 'crds.yaml')).filter((file) => existsSync(file));
  const standIns = [PING_SOURCE_STAND_IN, ...files].flatMap((file) => crdsIn(readFileSync(file, 'utf8')));
  const byName = new Map(standIns.map((crd) => [crd.metadata.name, crd]));
  return [...byName].map(([name, standIn]) => (folder && findCrd(folder, name)) || standIn);
}

/** The named CRDs, such as `brokers.eventing.knative.dev`, which must all be in the folder. */
export function realCrds(names: string[], folder = process.env.ZEROLOOP_TEST_CRDS): Crd[] {
  if (!folder) throw new Error(`set ZEROLOOP_TEST_CRDS to a folder that holds ${names.join(', ')}`);
  return names.map((name) => {
    const crd = findCrd(folder, name);
    if (!crd) throw new Error(`ZEROLOOP_TEST_CRDS: no CRD named ${name} under ${folder}`);
    return crd;
  });
}

/** Resolves once every version can be discovered and used. */
export async function installCrds(connection: Connection, crds: Crd[]): Promise<void> {
  // No conversion webhook runs here, and a server that waits for one serves nothing.
  const standalone = crds.map((crd) => ({ ...crd, spec: { ...crd.spec, conversion: { strategy: 'None' } } }));
  await apply(connection, standalone);
  for (const crd of crds) {
    await eventually(() => backdate(connection, crd));
    await eventually(() => assertServed(connection, crd));
  }
}

/** For five seconds after a CRD is established, the server delays each create by two, for the sake of its peers. */
async function backdate(connection: Connection, { metadata: { name } }: Crd): Promise<void> {
  const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${name}/status`;
  const { status } = await request<{ status: { conditions?: Record<string, string>[] } }>(connection, 'GET', path);
  const conditions = status.conditions ?? [];
  if (!conditions.some((condition) => condition.type === 'Established' && condition.status === 'True')) {
    throw new Error(`CRD ${name} is not established: ${conditions.map(({ message }) => message).join('; ')}`);
  }
  const lastTransitionTime = new Date(Date.now() - 60_000).toISOString();
  const changes = { status: { conditions: conditions.map((condition) => ({ ...condition, lastTransitionTime })) } };
  await request(connection, 'PATCH', path, changes, 'application/merge-patch+json');
}

async function assertServed(connection: Connection, { metadata, spec }: Crd): Promise<void> {
  const accept = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
  const { items }: Discovery = JSON.parse(
    (await connection.send({ method: 'GET', path: '/apis', headers: { accept } })).body,
  );
  const group = items.find((item) => item.metadata.name === spec.group);
  for (const { name } of spec.versions.filter((version) => version.served)) {
    const resources = group?.versions.find(({ version }) => version === name)?.resources ?? [];
    if (!resources.some(({ resource }) => resource === spec.names.plural)) {
      throw new Error(`CRD ${metadata.name} is not served in version ${name}`);
    }
    await request(connection, 'GET', `/apis/${spec.group}/${name}/${spec.names.plural}?limit=1`);
  }
}

function findCrd(folder: string, name: string): Crd | undefined {
  if (!existsSync(folder)) throw new Error(`ZEROLOOP_TEST_CRDS: ${folder} does not exist`);
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) => /\.ya?ml$/.test(file));
  for (const file of files.sort()) {
    const text = readFileSync(join(folder, file), 'utf8');
    // Some CRDs are very large, so parse only the files that mention this one.
    const crd = text.includes(name) && crdsIn(text).find(({ metadata }) => metadata.name === name);
    if (crd) return crd;
  }
  return undefined;
}

function crdsIn(text: string): Crd[] {
  return (parseYaml(text) as Crd[])
    .filter(({ kind }) => kind === 'CustomResourceDefinition')
    .map(({ apiVersion, kind, metadata, spec }) => ({ apiVersion, kind, metadata, spec }));
}

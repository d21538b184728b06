import type { Api } from '../../shared/api/api.ts';
import { isSameKind, type KindNames } from '../../shared/api/kind.ts';
import type { FunctionDefinition } from '../../shared/function.ts';
import { PingSource } from '../../shared/runtime/alarm-format.ts';
import { OBJECTS_KUBECONFIG } from '../kit/index.ts';
import { SHARED_NAME } from '../manifests/manifest.ts';
import { resourcesOf, type SourceResource } from '../manifests/source.ts';
import type { Finding } from './check.ts';
import { ApiServerSource, Broker, Namespace, Service, Trigger } from './kinds.ts';
import { checkAccount, ruleFor } from './permissions.ts';
import { REINSTALL } from './readiness.ts';
import type { Site, Subject } from './site.ts';

interface SourceSpec {
  resources?: SourceResource[];
  serviceAccountName?: string;
}

export async function checkKnative({ home }: Site): Promise<Finding[]> {
  const parts = { Serving: [Service], Eventing: [Broker, Trigger, ApiServerSource, PingSource] };
  const findings: Finding[] = [];
  for (const [part, kinds] of Object.entries(parts)) {
    const missing = await unserved(home, kinds);
    const mend = `Install Knative ${part}${part === 'Eventing' ? ', with the channel-based Broker' : ''}.`;
    if (missing.length > 0) findings.push({ problem: `the cluster does not serve ${missing.join(', ')}`, mend });
  }
  return findings;
}

export async function checkCrds({ definition, reach }: Subject): Promise<Finding[]> {
  const { watches = [], permissions = [] } = definition;
  const uses = [
    ...[{ kind: definition.for }, ...watches].map(({ kind }) => ({ kind, variable: OBJECTS_KUBECONFIG })),
    ...permissions
      .filter(({ optional }) => !optional)
      .map(({ kind, in: cluster }) => ({ kind, variable: cluster?.variable ?? OBJECTS_KUBECONFIG })),
  ];
  const findings: Finding[] = [];
  for (const variable of new Set(uses.map((use) => use.variable))) {
    const kinds = uses.filter((use) => use.variable === variable).map(({ kind }) => kind);
    for (const kind of await unserved(reach(variable), kinds)) {
      const mend = `Install its CRD, or leave ${definition.name} out. If it belongs in another cluster, give that one's kubeconfig.`;
      findings.push({ problem: `${kind} is not served`, mend });
    }
  }
  return findings;
}

/** Those that hold a Role of the install, and that the install does not make. */
export async function checkNamespaces({ rights, reach }: Subject): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { namespace: name } of rights().confined) {
    if (await reach(OBJECTS_KUBECONFIG).get(Namespace, { name })) continue;
    findings.push({
      problem: `the namespace ${name}, where the function needs a Role, does not exist`,
      mend: `Run \`kubectl create namespace ${name}\`, then apply the install.`,
    });
  }
  return findings;
}

export async function checkSourceKinds(site: Site, watched: FunctionDefinition[]): Promise<Finding[]> {
  const { resources = [] } = await sourceSpec(site);
  const absent = resourcesOf(watched).filter((wanted) => !resources.some((listed) => isSameKind(listed, wanted)));
  return [
    ...(await unserved(site.home, resources)).map((kind) => ({
      problem: `the source lists ${kind}, which is not served; that can stop it for every function`,
      mend: 'Install its CRD, or `zeroloop uninstall` the function that watches it.',
    })),
    ...absent.map(({ kind }) => ({ problem: `the source does not watch ${kind}`, mend: REINSTALL })),
  ];
}

export async function checkSourceRights(site: Site): Promise<Finding[]> {
  const { resources = [], serviceAccountName: name = 'default' } = await sourceSpec(site);
  const kinds = await Promise.all(resources.map((resource) => site.home.discover(resource)));
  const rules = kinds.flatMap((kind) => (kind ? [ruleFor(kind, ['get', 'list', 'watch'])] : []));
  return checkAccount(site.home, { name, namespace: site.namespace }, [{ rules }]);
}

async function sourceSpec({ home, namespace }: Site): Promise<SourceSpec> {
  const source = await home.get(ApiServerSource, { name: SHARED_NAME, namespace });
  if (!source) throw new Error('there is no source');
  return source.spec as SourceSpec;
}

async function unserved(api: Api, kinds: Pick<KindNames, 'apiVersion' | 'kind'>[]): Promise<string[]> {
  const missing = new Set<string>();
  for (const kind of kinds) if (!(await api.discover(kind))) missing.add(`${kind.kind} (${kind.apiVersion})`);
  return [...missing];
}

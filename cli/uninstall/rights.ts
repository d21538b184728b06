import { type KubeObject, refTo } from '../../shared/api/kind.ts';
import { ClusterRole, ClusterRoleBinding, Role, RoleBinding, ServiceAccount } from '../doctor/kinds.ts';
import type { Home } from '../kit/index.ts';
import { labelsOf } from '../manifests/manifest.ts';
import { deleting, deletion, type Step } from './step.ts';

const LENT = 'a function in another cluster may use it';

/** A hub or a spoke also holds what `--rights-in` gave to other clusters' installs, under the same labels and prefix. */
export async function* revoking(home: Home, name: string): AsyncIterable<Step> {
  const labels = labelsOf(name);
  const stem = `${home.namespace}:${name}`;
  const isNamed = ({ metadata }: KubeObject, ...suffixes: string[]): boolean =>
    suffixes.some((suffix) => metadata.name === stem + suffix);
  const isForOthers = (role: KubeObject): boolean => isNamed(role, ':objects', ':relay', ':remote');
  // Cluster-wide rights of that sort go to the very account that an install here has, and so do its further roles.
  const isAccountLent = (await home.api.list(ClusterRole, { labels })).some(isForOthers);

  for (const kind of [ClusterRoleBinding, ClusterRole, RoleBinding, Role]) {
    for (const role of await home.api.list(kind, { labels })) {
      const { metadata } = role;
      const isOnlyOurs =
        isNamed(role, '', ':source') || (metadata.namespace === home.namespace && metadata.name === `${name}:alarms`);
      // Those of an install in another namespace start with that.
      if (!isOnlyOurs && !metadata.name.startsWith(`${stem}:`)) continue;
      if (isOnlyOurs || !(isAccountLent || isForOthers(role))) yield deletion(home.api, kind, role);
      else yield { action: 'keep', object: refTo(kind, metadata), detail: LENT };
    }
  }
  for await (const step of deleting(home, ServiceAccount, labels)) {
    yield isAccountLent ? { action: 'keep', object: step.object, detail: LENT } : step;
  }
}

import type { Api } from '../../shared/api/api.ts';
import { groupOf, type Kind } from '../../shared/api/kind.ts';
import { permissionsIn } from '../../shared/permissions.ts';
import { PingSource } from '../../shared/runtime/alarm-format.ts';
import type { Config } from '../../shared/runtime/config.ts';
import { OBJECTS_KUBECONFIG } from '../kit/index.ts';
import type { Rule } from '../manifests/rbac.ts';
import { workloadRulesOf } from '../manifests/workload-rules.ts';
import { type Account, missingRights, type Need } from './access.ts';
import type { Finding } from './check.ts';
import * as kinds from './kinds.ts';
import { REINSTALL } from './readiness.ts';
import { podOf, type Site, type Subject } from './site.ts';

export async function checkAccount(home: Api, account: Account, needs: Need[]): Promise<Finding[]> {
  const who = `ServiceAccount ${account.namespace}/${account.name}`;
  if (!(await home.get(kinds.ServiceAccount, account))) return [{ problem: `${who} does not exist`, mend: REINSTALL }];
  const missing = await missingRights(home, needs, account);
  return missing.map((right) => ({ problem: `${who} may not ${right}`, mend: REINSTALL }));
}

/** What the function's account needs in the cluster that it runs in. */
export async function checkHomeRights({ home, namespace }: Site, subject: Subject, config: Config): Promise<Finding[]> {
  const { definition, service, isElsewhere } = subject;
  const account = { name: (service && podOf(service)?.serviceAccountName) ?? 'default', namespace };
  const rights = subject.rights();
  const needs: Need[] = [{ rules: rights.alarms, namespace: config.alarmNamespace ?? namespace }];
  if (!isElsewhere(OBJECTS_KUBECONFIG)) needs.push({ rules: rights.objects }, ...rights.confined);
  if (service && podOf(service).containers[0]?.env?.some(({ name }) => name === 'ZEROLOOP_OIDC_AUDIENCE')) {
    needs.push({ rules: [{ apiGroups: ['authentication.k8s.io'], resources: ['tokenreviews'], verbs: ['create'] }] });
  }

  const findings: Finding[] = [];
  for (const cluster of (definition.clusters ?? []).filter(({ variable }) => !isElsewhere(variable))) {
    const rules = permissionsIn(definition, cluster);
    const user = cluster.impersonate && config.own.get(cluster.impersonate);
    const [, within, name] = /^system:serviceaccount:([^:]+):(.+)$/.exec(String(user)) ?? [];
    if (!within || !name) needs.push({ rules });
    else {
      const rule = { apiGroups: [''], resources: ['serviceaccounts'], resourceNames: [name], verbs: ['impersonate'] };
      const [right] = await missingRights(home, [{ rules: [rule], namespace: within }], account);
      const mend = `Bind it to a Role that allows this, or unset ${cluster.impersonate?.variable}.`;
      if (right) findings.push({ problem: `ServiceAccount ${namespace}/${account.name} may not ${right}`, mend });
    }
  }
  // An operator may drop this binding for narrower ones, and only they know what their workloads need.
  const binding = { name: `${namespace}:${definition.name}:workloads` };
  if (definition.workloads && (await home.get(kinds.ClusterRoleBinding, binding))) {
    needs.push({ rules: workloadRulesOf(definition) });
  }
  return [...(await checkAccount(home, account, needs)), ...findings];
}

/** In another cluster the function is whoever its kubeconfig says, so the rights of that kubeconfig are reviewed. */
export async function checkRightsElsewhere(subject: Subject, variable: string, config: Config): Promise<Finding[]> {
  const { definition } = subject;
  const { objects, source, confined } = subject.rights();
  const rules = definition.relayable ? [...objects, ...source] : objects;
  const needs: Need[] =
    variable === OBJECTS_KUBECONFIG
      ? [...(config.namespaces ?? [undefined]).map((namespace) => ({ rules, namespace })), ...confined]
      : [{ rules: permissionsIn(definition, { variable }) }];
  return (await missingRights(subject.reach(variable), needs)).map((right) => ({
    problem: `the user of ${variable} may not ${right}`,
    mend: "Bind that user to the function's roles in that cluster.",
  }));
}

/** Before an install there is no account to review, so ask whether the caller can make it. */
export async function checkInstaller({ home, namespace }: Site): Promise<Finding[]> {
  const { Service, Broker, Trigger, ApiServerSource, Job, ServiceAccount, Role, RoleBinding } = kinds;
  const local = [Service, Broker, Trigger, ApiServerSource, PingSource, Job, ServiceAccount, Role, RoleBinding];
  const applying = ['get', 'create', 'patch'];
  const missing = await missingRights(home, [
    { rules: local.map((kind) => ruleFor(kind, applying)), namespace },
    { rules: [kinds.Namespace, kinds.ClusterRole, kinds.ClusterRoleBinding].map((kind) => ruleFor(kind, applying)) },
    { rules: [Role, kinds.ClusterRole].map((kind) => ruleFor(kind, ['escalate', 'bind'])) },
  ]);
  return missing.map((right) => ({ problem: `you may not ${right}`, mend: 'Install as a cluster administrator.' }));
}

export function ruleFor({ apiVersion, plural }: Kind, verbs: string[]): Rule {
  return { apiGroups: [groupOf(apiVersion)], resources: [plural], verbs };
}

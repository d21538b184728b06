import type { V1Condition, V1DeploymentStatus } from '@kubernetes/client-node';
import type { Api } from '../../shared/api/api.ts';
import { type Kind, type KubeObject, keyText } from '../../shared/api/kind.ts';
import { ALARM_OF, alarmTarget, annotatedTime, PingSource, WAKE_AT } from '../../shared/runtime/alarm-format.ts';
import { timestamp } from '../../shared/time/timestamp.ts';
import { type Finding, some } from './check.ts';

export const REINSTALL = 'Apply the install again: `zeroloop manifests` prints it.';
/** A Trigger retries for about four minutes. */
const OVERDUE_MS = 5 * 60_000;
/** Knative arms a PingSource within seconds. */
const ARMING_MS = 60_000;

export async function checkReady(home: Api, kind: Kind, name: string, namespace: string): Promise<Finding[]> {
  const object = await home.get(kind, { name, namespace });
  if (!object) return [{ problem: `${kind.kind} ${name} does not exist`, mend: REINSTALL }];
  const why = whyNotReady(object);
  if (!why) return [];
  const describe = `kubectl -n ${namespace} describe ${kind.plural}.${kind.apiVersion.split('/')[0]} ${name}`;
  const mend = `Mend the cause that \`${describe}\` shows. If it shows none, see that Knative's controllers are running.`;
  return [{ problem: `${kind.kind} ${name} is not Ready: ${why}`, mend }];
}

export function checkRelay({ metadata: { name, namespace }, status }: KubeObject): Finding[] {
  if ((status as V1DeploymentStatus | undefined)?.readyReplicas) return [];
  const mend = `Mend the cause that \`kubectl -n ${namespace} logs deployment/${name}\` shows.`;
  return [{ problem: `Deployment ${name} has no ready pod, so changes wait for a sweep`, mend }];
}

export async function checkAlarms(home: Api, instance: string, namespace: string, now: Date): Promise<Finding[]> {
  const overdue: string[] = [];
  const unarmed: string[] = [];
  for await (const alarm of home.each(PingSource, { namespace, labels: { [ALARM_OF]: instance } })) {
    const target = alarmTarget(alarm);
    const name = target ? `${target.kind} ${keyText(target)}` : alarm.metadata.name;
    const due = annotatedTime(alarm, WAKE_AT);
    const isOld = now.getTime() - Date.parse(alarm.metadata.creationTimestamp) > ARMING_MS;
    // An alarm that has just been moved is Ready for its earlier generation, which is no fault.
    if (isOld && readyOf(alarm)?.status !== 'True') unarmed.push(`${name} (${whyNotReady(alarm)})`);
    else if (due && now.getTime() - due.getTime() > OVERDUE_MS) overdue.push(`${name} (due ${timestamp(due)})`);
  }
  const findings: Finding[] = [];
  if (unarmed.length > 0) {
    findings.push({
      problem: `alarms are not Ready, and may never ring: ${some(unarmed)}`,
      mend: "See that the Broker is Ready, and that Knative's eventing-controller and pingsource-mt-adapter are running.",
    });
  }
  if (overdue.length > 0) {
    findings.push({
      problem: `alarms are overdue: ${some(overdue)}`,
      mend: "Run `zeroloop send <kind/name>`. If that succeeds, rings are being lost: see that Knative's pingsource-mt-adapter is running.",
    });
  }
  return findings;
}

function readyOf({ status }: KubeObject): V1Condition | undefined {
  return (status as { conditions?: V1Condition[] } | undefined)?.conditions?.find(({ type }) => type === 'Ready');
}

function whyNotReady(object: KubeObject): string | undefined {
  const ready = readyOf(object);
  if (object.metadata.deletionTimestamp) return 'it is being deleted';
  if (!ready) return 'Knative has not reported on it';
  if (ready.status !== 'True') return [ready.reason, ready.message].filter(Boolean).join(': ') || 'no reason is given';
  const { observedGeneration } = object.status as { observedGeneration?: number };
  return observedGeneration === object.metadata.generation ? undefined : 'Knative has not seen its latest change';
}

import type { V1Deployment } from '@kubernetes/client-node';
import type { Api } from '../../shared/api/api.ts';
import { isRecord } from '../../shared/api/json.ts';
import { type KubeObject, keyText } from '../../shared/api/kind.ts';
import type { Predecessor } from '../../shared/function.ts';
import type { Config } from '../../shared/runtime/config.ts';
import { PAUSED } from '../../shared/runtime/scope.ts';
import { OBJECTS_KUBECONFIG } from '../kit/index.ts';
import { type Finding, some } from './check.ts';
import { Deployment, Lease } from './kinds.ts';
import { objectsOf, type Site, type Subject } from './site.ts';

/** A write stays in `managedFields` long after its writer has stopped. */
const RECENT_MS = 3_600_000;
/** Ourselves, and people. */
const NO_CONTROLLER = /^(zeroloop|kubectl)/;

interface LeaseSpec {
  holderIdentity?: string;
  renewTime?: string;
  leaseDurationSeconds?: number;
}

export async function checkPredecessor(
  { home, now }: Site,
  subject: Subject,
  predecessor: Predecessor,
  config: Config,
): Promise<Finding[]> {
  const { definition, service } = subject;
  const { name, mend, writes, spares } = predecessor;
  const since = service && Math.max(Date.parse(service.metadata.creationTimestamp), now.getTime() - RECENT_MS);
  const fields = (writes ?? []).map((path) => path.split('.').map((step) => `f:${step}`));
  if (writes && definition.finalizer) fields.push(['f:metadata', 'f:finalizers', `v:"${definition.finalizer.name}"`]);

  const contested: string[] = [];
  const written: string[] = [];
  for await (const object of objectsOf(subject.reach(OBJECTS_KUBECONFIG), definition, config.namespaces)) {
    const { metadata } = object;
    const isPaused = metadata.annotations?.[PAUSED]?.toLowerCase() === 'true' || definition.ignores?.(metadata);
    if (isPaused || config.selector?.(metadata.labels) === false || spares?.(object)) continue;
    contested.push(keyText(metadata));
    const writer = since && foreignWriter(object, fields, since);
    if (writer) written.push(`${keyText(metadata)} (${writer})`);
  }

  const findings: Finding[] = [];
  if (!spares || contested.length > 0) {
    const signs = await signsOfLife(home, predecessor, now);
    const shared = spares ? `, and also works on ${some(contested)}` : '';
    findings.push(...signs.map((sign) => ({ problem: `${name} is running (${sign})${shared}`, mend })));
  }
  if (written.length > 0) {
    findings.push({
      problem: `${name} seems to have written ${definition.for.plural} since the install: ${some(written)}`,
      mend: `${mend} This finding clears an hour after its last write.`,
    });
  }
  return findings;
}

function foreignWriter({ metadata }: KubeObject, fields: string[][], since: number): string | undefined {
  const entry = metadata.managedFields?.find(
    ({ manager = '', time, fieldsV1 }) =>
      !NO_CONTROLLER.test(manager) &&
      Date.parse(String(time)) > since &&
      fields.some((path) => path.reduce((tree, step) => (isRecord(tree) ? tree[step] : undefined), fieldsV1)),
  );
  return entry && `by ${entry.manager} at ${entry.time}`;
}

async function signsOfLife(api: Api, { images, runsWith, lease }: Predecessor, now: Date): Promise<string[]> {
  const signs: string[] = [];
  for await (const object of images ? api.each(Deployment) : []) {
    const { spec, status } = object as Pick<V1Deployment, 'spec' | 'status'>;
    const runsIt = spec?.template.spec?.containers.some(
      ({ image = '', command = [], args = [] }) =>
        images?.includes(image.replace(/@.*/, '').replace(/.*\//, '').replace(/:.*/, '')) &&
        (runsWith?.([...command, ...args]) ?? true),
    );
    if (runsIt && (spec?.replicas || status?.replicas)) signs.push(`Deployment ${keyText(object.metadata)}`);
  }
  for await (const { metadata, spec } of lease ? api.each(Lease) : []) {
    const { holderIdentity, renewTime = '', leaseDurationSeconds = 0 } = (spec ?? {}) as LeaseSpec;
    const isHeld = holderIdentity && Date.parse(renewTime) + leaseDurationSeconds * 1000 > now.getTime();
    if (isHeld && lease?.test(metadata.name)) signs.push(`Lease ${keyText(metadata)}, held by ${holderIdentity}`);
  }
  return signs;
}

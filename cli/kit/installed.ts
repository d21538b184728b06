import * as z from 'zod/mini';
import { ApiError } from '../../shared/api/errors.ts';
import { defineKind, type Kind, type KubeObject, type ObjectOf } from '../../shared/api/kind.ts';
import { COMPONENT_LABEL, labelsOf } from '../manifests/manifest.ts';
import { UsageError } from '../program.ts';
import type { Home } from './home.ts';

const text = z.optional(z.string());
const whole = z.optional(z.object({ name: z.string(), optional: z.optional(z.boolean()) }));
const oneKey = z.optional(z.object({ name: z.string(), key: z.string(), optional: z.optional(z.boolean()) }));
const valueFrom = z.optional(z.object({ secretKeyRef: oneKey, configMapKeyRef: oneKey }));
const container = z.object({
  image: text,
  env: z.optional(z.array(z.object({ name: z.string(), value: text, valueFrom }))),
  envFrom: z.optional(z.array(z.object({ prefix: text, secretRef: whole, configMapRef: whole }))),
});
const condition = z.object({ type: z.string(), status: z.string(), reason: text, message: text });
const serving = { apiVersion: 'serving.knative.dev/v1', namespaced: true };

export const KnativeService = defineKind({
  ...serving,
  kind: 'Service',
  plural: 'services',
  schema: z.object({
    spec: z.object({
      template: z.object({ spec: z.object({ serviceAccountName: text, containers: z.array(container) }) }),
    }),
    status: z.optional(
      z.object({
        latestReadyRevisionName: text,
        traffic: z.optional(z.array(z.object({ revisionName: text, percent: z.optional(z.number()) }))),
        conditions: z.optional(z.array(condition)),
      }),
    ),
  }),
});

const Revision = defineKind({
  ...serving,
  kind: 'Revision',
  plural: 'revisions',
  schema: z.object({ status: z.optional(z.object({ actualReplicas: z.optional(z.number()) })) }),
});

export interface InstalledFunction {
  /** The function's name. It need not be one that this command knows. */
  name: string;
  instance: string;
  service: ObjectOf<typeof KnativeService>;
  /** The variables that stand in the Service itself. `settingsOf` adds those from Secrets and ConfigMaps. */
  env: Record<string, string>;
  state: 'awake' | 'asleep' | 'not-ready';
  pods: number;
  /** Why it is not ready. */
  problem: string | undefined;
  /** The one that gets most of its events. */
  revision: string | undefined;
}

/** The functions in the install's namespace. None where Knative is absent. */
export async function installedFunctions(home: Home): Promise<InstalledFunction[]> {
  const services = await listIfServed(home, KnativeService, { ...labelsOf(), [COMPONENT_LABEL]: true });
  const revisions = services.length > 0 ? await listIfServed(home, Revision, labelsOf()) : [];
  return services.map((service): InstalledFunction => {
    const { metadata, spec, status } = service;
    const name = metadata.labels?.[COMPONENT_LABEL] ?? metadata.name;
    const variables = spec.template.spec.containers[0]?.env ?? [];
    const env = Object.fromEntries(variables.filter((one) => !one.valueFrom).map((one) => [one.name, one.value ?? '']));
    const pods = revisions
      .filter((revision) => revision.metadata.labels?.['serving.knative.dev/service'] === metadata.name)
      .reduce((sum, revision) => sum + (revision.status?.actualReplicas ?? 0), 0);
    const ready = status?.conditions?.find(({ type }) => type === 'Ready');
    const problem =
      ready?.status === 'True' ? undefined : ready?.message || ready?.reason || 'Knative has not set it up';
    const [busiest] = [...(status?.traffic ?? [])].sort((a, b) => (b.percent ?? 0) - (a.percent ?? 0));
    return {
      name,
      instance: env.ZEROLOOP_INSTANCE?.trim() || name,
      service,
      env,
      state: problem ? 'not-ready' : pods > 0 ? 'awake' : 'asleep',
      pods,
      problem,
      revision: busiest?.revisionName ?? status?.latestReadyRevisionName,
    };
  });
}

/** The one install of a function that the user means, or `undefined` if it has none. */
export function pickInstalled(
  all: InstalledFunction[],
  name: string,
  instance?: string,
): InstalledFunction | undefined {
  const candidates = all.filter((installed) => installed.name === name);
  const chosen = candidates.filter((installed) => instance === undefined || installed.instance === instance);
  if (candidates.length === 0 || chosen.length === 1) return chosen[0];
  const instances = candidates.map((installed) => installed.instance).join(', ');
  throw new UsageError(`${name} is installed as ${instances}; choose one with --instance`);
}

/** In the install's namespace. Empty if the server has no such kind. */
export async function listIfServed<T extends KubeObject>(
  { api, namespace }: Home,
  kind: Kind<T>,
  labels: Record<string, string | true>,
): Promise<T[]> {
  try {
    return await api.list(kind, { namespace, labels });
  } catch (error) {
    if (error instanceof ApiError && error.isKindMissing) return [];
    throw error;
  }
}

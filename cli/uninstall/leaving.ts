// Which deployments go, and what must be known of each after its Service has gone.
import * as z from 'zod/mini';
import { defineKind, refTo } from '../../shared/api/kind.ts';
import type { FunctionDefinition } from '../../shared/function.ts';
import {
  asUsage,
  checkedConfig,
  type Home,
  type InstalledFunction,
  OBJECTS_KUBECONFIG,
  settingsOf,
} from '../kit/index.ts';
import { metadataOf } from '../manifests/manifest.ts';
import { deletion, type Step } from './step.ts';

const UNINSTALLING = 'zeroloop.dev/uninstalling';

const facts = z.object({
  service: z.string(),
  instance: z.string(),
  alarmNamespace: z.string(),
  /** A comma list; empty for all. */
  namespaces: z.string(),
  objects: z.enum(['home', 'elsewhere']),
});
export type Facts = z.input<typeof facts>;

/** Holds the facts from the first write to the last, so that an interrupted run can be finished. */
export const UninstallRecord = defineKind({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  plural: 'configmaps',
  namespaced: true,
  schema: z.object({ data: facts }),
});
export const RECORD_LABELS = { [UNINSTALLING]: 'true' };

export interface Leaving {
  definition: FunctionDefinition;
  /** One for each deployment of the function. Empty if nothing says any more whose objects were its own. */
  deployments: Facts[];
}

const DECISIVE = /^ZEROLOOP_(INSTANCE|NAMESPACE|WATCH_NAMESPACES|OBJECTS_KUBECONFIG)$/;

export async function factsOf(home: Home, definition: FunctionDefinition, one: InstalledFunction): Promise<Facts> {
  const service = one.service.metadata.name;
  // A broken setting of any other kind must not stand in the way.
  const isDecisive = (name: string): boolean =>
    DECISIVE.test(name) && (definition.for.namespaced || name !== 'ZEROLOOP_WATCH_NAMESPACES');
  const env = await settingsOf(home, one, definition, isDecisive);
  const config = asUsage(() => checkedConfig({ ...definition, settings: [] }, env, one), `the Service ${service}`);
  return {
    service,
    instance: config.instance,
    alarmNamespace: config.alarmNamespace ?? home.namespace,
    namespaces: config.namespaces?.join() ?? '',
    objects: env[OBJECTS_KUBECONFIG]?.trim() ? 'elsewhere' : 'home',
  };
}

/** `undefined` for all. */
export function namespacesOf({ namespaces }: Facts): string[] | undefined {
  const names = namespaces.split(',').flatMap((name) => name.trim() || []);
  return names.length > 0 ? names : undefined;
}

export function recording({ api, namespace }: Home, { name }: FunctionDefinition, data: Facts): Step {
  const { labels, ...key } = metadataOf(recordName(data), namespace, name);
  return {
    action: 'record',
    object: refTo(UninstallRecord, key),
    detail: 'lets an interrupted run be finished; deleted at the end',
    run: () => api.apply(UninstallRecord, { metadata: { ...key, labels: { ...labels, ...RECORD_LABELS } }, data }),
  };
}

export async function* forgetting({ api, namespace }: Home, data: Facts): AsyncIterable<Step> {
  const record = await api.get(UninstallRecord, { name: recordName(data), namespace });
  if (record) yield deletion(api, UninstallRecord, record);
}

function recordName({ service }: Facts): string {
  return `${service}.uninstall`;
}

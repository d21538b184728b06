// The ConfigMap that holds a run's values, in KubeVela's form.
import { type Context, fitName, type KubeObject, StartAgain } from 'zeroloop';
import { toCue } from '../../cue/data.ts';
import { readExport, UnreadableExport } from '../../cue/reader.ts';
import { type App, Application, ConfigMap } from '../../kinds.ts';
import { ApplicationError } from '../../model.ts';
import { type ContextBackend, runIdOf, type WorkflowStatus } from '../run.ts';
import type { Fields } from '../step.ts';
import type { Evaluate } from './expression.ts';
import { valueAt } from './paths.ts';

/** Says whose values they are. KubeVela's have none, and count only for a run that names the ConfigMap. */
const RUN = 'zeroloop.dev/run';

export interface Store {
  /** This run's values. Replace them, then `save`. */
  vars: Fields;
  /** When KubeVela's controller would have ended that step's wait. */
  resumeTimeOf(stepId: string): Date | undefined;
  save(): Promise<ContextBackend>;
}

/** `app` is the stored object, whose status holds `run`. */
export async function openStore(app: App, run: WorkflowStatus, evaluate: Evaluate, { api }: Context): Promise<Store> {
  const { namespace, uid } = app.metadata;
  const runId = runIdOf(app, run);
  let { name, object } = await find();
  const stamp = object?.metadata.annotations?.[RUN];
  const isThisRuns = stamp === undefined ? run.contextBackend?.name === name : stamp === runId;
  const data = isThisRuns ? object?.data : undefined;

  async function find(): Promise<{ name: string; object: KubeObject | undefined }> {
    const nameWith = (suffix: string): string => fitName(`workflow-${app.metadata.name}`, suffix, 253);
    const usual = nameWith('-context');
    const names = [run.contextBackend?.name ?? usual, usual, nameWith(`-context-${uid.slice(0, 5)}`)];
    for (const name of new Set(names)) {
      const object = await api.get(ConfigMap, { name, namespace });
      if (!object || object.metadata.ownerReferences?.some((owner) => owner.uid === uid)) return { name, object };
    }
    throw new ApplicationError(`the workflow needs the ConfigMap ${usual} for its values, but that is someone else's`);
  }

  const store: Store = {
    vars: await parseVars(String(valueAt(data, ['vars']) ?? ''), `ConfigMap ${name}: vars`, evaluate),
    resumeTimeOf(stepId): Date | undefined {
      const time = Date.parse(String(valueAt(data, [`${stepId}.resumeTimeStamp`])));
      return Number.isNaN(time) ? undefined : new Date(time);
    },
    async save(): Promise<ContextBackend> {
      // A pass that has been overtaken either shows here, or loses the guarded write below.
      const current = await api.get(Application.unchecked, app.metadata);
      if (current?.metadata.resourceVersion !== app.metadata.resourceVersion) throw new StartAgain();
      const lines = Object.entries(store.vars).map(([key, value]) => `${toCue(key)}: ${toCue(value)}\n`);
      const [annotations, data] = [{ [RUN]: runId }, { vars: lines.join('') }];
      const { apiVersion, kind } = Application;
      const ownerReferences = [{ apiVersion, kind, name: app.metadata.name, uid, controller: true }];
      object = object
        ? await api.patch(ConfigMap, object, { metadata: { annotations }, data })
        : await api.create(ConfigMap, { metadata: { name, namespace, annotations, ownerReferences }, data });
      return { apiVersion: 'v1', kind: 'ConfigMap', name, namespace, uid: object.metadata.uid };
    },
  };
  return store;
}

/** Ours are plain data. KubeVela may also keep a default or an open list, which takes cue. */
async function parseVars(text: string, path: string, evaluate: Evaluate): Promise<Fields> {
  try {
    return readExport(text).value as Fields;
  } catch (error) {
    if (!(error instanceof UnreadableExport)) throw error;
    const value = await evaluate(text, {}, path).catch((cause: unknown) => {
      throw cause instanceof ApplicationError
        ? new ApplicationError(`${path}: cannot be read; restart the workflow`)
        : cause;
    });
    return value as Fields;
  }
}

import { isDnsSubdomain, isRecord, type KubeObject } from 'zeroloop';
import * as z from 'zod/mini';
import { Application } from '../../kinds.ts';
import { ApplicationError, LOCAL } from '../../model.ts';
import { statusOf } from '../../status.ts';
import { keyOf, ownerOf } from '../../tracking/ownership.ts';
import { readObject, returned, writeObject } from '../objects.ts';
import { propertiesReader } from '../properties.ts';
import type { StepAction, StepResult, StepTools, StepType } from '../step.ts';

type Key = { name: string; namespace: string };

export const dependsOnApp: StepType = {
  plan(step, { app }): StepAction {
    // What cannot be a name would be waited for without end.
    const text = z.string().check(z.refine(isDnsSubdomain));
    const read = propertiesReader(z.strictObject({ name: text, namespace: z.optional(text) }), step);
    const { name: ownName, namespace: ownNamespace = '' } = app.metadata;
    if (step.properties.name === ownName && (step.properties.namespace ?? ownNamespace) === ownNamespace) {
      throw new ApplicationError(`${step.path}.properties.name: an Application cannot wait for itself`);
    }
    return {
      async run(tools): Promise<StepResult> {
        const { name, namespace = ownNamespace } = read(tools.properties);
        const other = await provide({ name, namespace }, tools);
        const label = `Application ${namespace}/${name}`;
        const waiting = { state: 'waiting', awaits: { name, namespace } } as const;
        if (!other) return { ...waiting, message: `${label} does not exist yet` };
        const { status, observedGeneration = other.metadata.generation } = statusOf(other);
        const isRunning = status === 'running' && observedGeneration === other.metadata.generation;
        if (!isRunning) return { ...waiting, message: `${label} is not running yet` };
        return { state: 'succeeded', fields: () => ({ dependsOn: returned({ value: other }) }) };
      },
    };
  },
};

/** A missing Application is made from the ConfigMap of its name. Every later run applies it again, or it would be collected. */
async function provide(key: Key, tools: StepTools): Promise<KubeObject | undefined> {
  const { apiVersion, kind } = Application;
  const live = await readObject({ cluster: LOCAL, apiVersion, kind, ...key }, tools);
  if (live && ownerOf(live) !== keyOf(tools.app)) return live;

  const source = await readObject({ cluster: LOCAL, apiVersion: 'v1', kind: 'ConfigMap', ...key }, tools);
  const text = isRecord(source?.data) ? source.data.application : undefined;
  const where = `ConfigMap ${key.namespace}/${key.name}: data.application`;
  // Without a source, it is missing or another of this Application's steps has made it.
  if (typeof text !== 'string') return live;
  const value = await tools.evaluate('import "encoding/yaml"\nyaml.Unmarshal(text)', { text }, where);
  const metadata = isRecord(value) && isRecord(value.metadata) ? value.metadata : {};
  if (
    !isRecord(value) ||
    value.kind !== kind ||
    metadata.name !== key.name ||
    (metadata.namespace ?? key.namespace) !== key.namespace
  ) {
    throw new ApplicationError(`${where}: must be the Application of that name and namespace`);
  }
  return writeObject({ ...value, metadata: { ...metadata, ...key } }, undefined, where, tools);
}

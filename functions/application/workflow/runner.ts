// Connects the engine to the outside world, for one pass. Loaded only while a run is unfinished.
import type { Context, ObjectKey } from 'zeroloop';
import type { Clusters, Instance } from '../model.ts';
import type { Courier } from './courier.ts';
import type { DeliveryTools } from './delivery.ts';
import { type Advance, advance } from './engine.ts';
import { enteredAt } from './progress.ts';
import { runIdOf, type WorkflowStatus } from './run.ts';
import type { Statuses } from './statuses.ts';
import { type Fields, isFilled, type PlannedStep, type StepResult, type Workflow } from './step.ts';
import type { Runner } from './turn.ts';
import type { Values } from './values/index.ts';

export type WorkflowTools = DeliveryTools & { clusters: Clusters };

interface Scene {
  run: WorkflowStatus;
  tools: WorkflowTools;
  context: Context;
  courier: Courier;
  instancesOf(step: PlannedStep, statuses: Statuses): Promise<Instance[]>;
  openValues(): Promise<Values>;
  /** Gathers the Applications that steps wait for. */
  awaited: ObjectKey[];
}

/** The share of the deadline after which no further wave starts, so that progress is saved. */
const WORKING_SHARE = 0.6;

export function runSteps(workflow: Workflow, scene: Scene): Promise<Advance> {
  return advance(workflow, scene.run, openRunner(scene));
}

function openRunner({ run, tools, context, courier, instancesOf, openValues, awaited }: Scene): Runner {
  const { app, clusters, dispatcher } = tools;
  const exposed = new Map<PlannedStep, Fields>();
  const propertiesOf = async (step: PlannedStep, statuses: Statuses): Promise<Fields> =>
    isFilled(step) ? (await openValues()).propertiesOf(step, statuses) : step.properties;

  async function attempt(step: PlannedStep, statuses: Statuses): Promise<StepResult> {
    const result = (await step.run?.({
      app,
      clusters,
      dispatcher,
      properties: await propertiesOf(step, statuses),
      instances: await instancesOf(step, statuses),
      deliver: courier.deliver,
      share: async (rendered) => (await openValues()).share(rendered),
      evaluate: async (...query) => (await openValues()).evaluate(...query),
    })) ?? { state: 'succeeded' };
    if (result.state === 'succeeded' && step.outputs.length > 0) exposed.set(step, (await result.fields?.()) ?? {});
    if (result.state === 'waiting' && result.awaits) awaited.push(result.awaits);
    return result;
  }

  return {
    runId: runIdOf(app, run),
    now: context.now,
    hasTime: () => +context.deadline - +context.clock() > context.settings.deadlineMs * (1 - WORKING_SHARE),
    holds: async (step, statuses) => (await openValues()).holds(step, statuses),

    async gate(step, status, statuses): ReturnType<Runner['gate']> {
      const { message = '', durationMs } = step.gate?.(await propertiesOf(step, statuses)) ?? {};
      if (durationMs === undefined) return { message };
      // KubeVela's controller moves `lastExecuteTime` on every pass, and keeps the end in the ConfigMap.
      const noted = run.contextBackend && (await (await openValues()).store()).resumeTimeOf(status.id);
      return { message, until: noted ?? new Date(+enteredAt(status) + durationMs) };
    },

    async run(step, statuses): Promise<StepResult> {
      if (!isFilled(step)) return attempt(step, statuses);
      const values = await openValues();
      const result = await attempt(step, statuses).catch((error: unknown) => {
        throw values.maskError(error);
      });
      return result.state === 'waiting' ? { ...result, message: values.mask(result.message) } : result;
    },

    async publish(steps, statuses): Promise<Map<PlannedStep, string>> {
      const values = await openValues();
      const notes = await Promise.all(steps.map((step) => values.publish(step, statuses, exposed.get(step))));
      await values.save();
      return new Map(steps.flatMap((step, at) => (notes[at] ? [[step, notes[at]]] : [])));
    },
  };
}

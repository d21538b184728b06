import { createHash } from 'node:crypto';
import { isFinished, type StepStatus } from './progress.ts';
import { flattened, type PlannedStep, type Workflow } from './step.ts';

/** Where each step and sub-step of a run stands, while a pass works on it. */
export class Statuses {
  /** Sub-steps included. */
  readonly steps: PlannedStep[];
  readonly #runId: string;
  readonly #planned: Map<string, PlannedStep>;
  readonly #listed: Map<string | undefined, StepStatus>;
  #ended: PlannedStep[] = [];

  constructor(workflow: Workflow, stored: StepStatus[] | undefined, runId: string) {
    this.steps = flattened(workflow.steps);
    this.#runId = runId;
    this.#planned = new Map(this.steps.map((step) => [step.name, step]));
    this.#listed = new Map(flattened(stored).map((status) => [status.name, status]));
  }

  named(name: string | undefined): PlannedStep | undefined {
    return name === undefined ? undefined : this.#planned.get(name);
  }

  /** It has no phase if the step has not been reached. */
  of({ name, type }: PlannedStep): StepStatus {
    return (
      this.#listed.get(name) ?? {
        id: createHash('sha256').update(`${this.#runId}/${name}`).digest('hex').slice(0, 10),
        name,
        type,
      }
    );
  }

  set(step: PlannedStep, status: StepStatus): void {
    this.#listed.set(step.name, status);
    if (isFinished(status)) this.#ended.push(step);
  }

  /** As if it had not been reached. */
  forget({ name }: PlannedStep): void {
    this.#listed.delete(name);
  }

  hasEnded(name: string): boolean {
    const status = this.#listed.get(name);
    return status !== undefined && isFinished(status);
  }

  open(): PlannedStep[] {
    return this.steps.filter(({ name }) => !this.hasEnded(name));
  }

  /** The steps that have ended since the last call. */
  takeEnded(): PlannedStep[] {
    return this.#ended.splice(0);
  }

  /** As the status holds them. */
  list(steps: PlannedStep[] = this.steps.filter(({ group }) => group === undefined)): StepStatus[] {
    return steps.flatMap(({ name, subSteps = [] }) => {
      const [status, listed] = [this.#listed.get(name), this.list(subSteps)];
      return status ? { ...status, subSteps: listed.length > 0 ? listed : undefined } : [];
    });
  }
}

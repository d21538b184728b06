// Passes values between steps and components, for one pass. Loaded only by a workflow that has inputs, outputs or `if`.
import type { Context } from 'zeroloop';
import { describe, isOutage } from '../../errors.ts';
import type { App } from '../../kinds.ts';
import { ApplicationError, type Instance, type Rendered } from '../../model.ts';
import { contextFor } from '../../rendering/context.ts';
import type { RenderInputs } from '../../rendering/index.ts';
import type { ContextBackend, WorkflowStatus } from '../run.ts';
import type { Statuses } from '../statuses.ts';
import type { Fields, Input, PlannedStep } from '../step.ts';
import { gives, inComponent, inputsOf, isBuiltIn, outputsOf, parsePath } from './declared.ts';
import { type Evaluate, openExpressions } from './expression.ts';
import { liveFields } from './live.ts';
import { masked, maskedError } from './masking.ts';
import { valueAt, withValueAt } from './paths.ts';
import { openStore, type Store } from './store.ts';

export class Values {
  readonly evaluate: Evaluate;
  /** Set once this pass has stored something. */
  backend: ContextBackend | undefined;
  readonly #tools: RenderInputs;
  readonly #open: () => Promise<Store>;
  #store: Promise<Store> | undefined;
  /** What has been filled into properties. */
  readonly #used: unknown[] = [];

  /** `stored` is the Application as last read or written. */
  constructor(stored: App, run: WorkflowStatus, tools: RenderInputs, context: Context) {
    this.#tools = tools;
    this.evaluate = openExpressions(tools.cue);
    this.#open = () => openStore(stored, run, this.evaluate, context);
  }

  store(): Promise<Store> {
    this.#store ??= this.#open();
    return this.#store;
  }

  mask(text: string): string {
    return masked(text, this.#used);
  }

  maskError(error: unknown): unknown {
    return maskedError(error, this.#used);
  }

  /** `undefined` where it cannot be evaluated and an input is null, as that of a skipped step is. */
  async holds(step: PlannedStep, statuses: Statuses): Promise<boolean | undefined> {
    const basics = await this.#basics(step, statuses);
    const inputs = await Promise.all(step.inputs.map(async (input) => [input.from, await this.#read(input, basics)]));
    const fields = { ...basics, inputs: Object.fromEntries(inputs), status: statusFields(statuses) };
    try {
      const answer = await this.evaluate(step.if ?? '', fields, `${step.path}.if`);
      if (typeof answer === 'boolean') return answer;
      throw new ApplicationError(`${step.path}.if: must be true or false`);
    } catch (error) {
      if (error instanceof ApplicationError && inputs.some(([, value]) => value === null)) return undefined;
      throw error;
    }
  }

  async propertiesOf(step: PlannedStep, statuses: Statuses): Promise<Fields> {
    const basics = await this.#basics(step, statuses);
    let { properties } = step;
    for (const input of step.inputs) {
      if (input.into) properties = this.#fill(properties, input.into, await this.#read(input, basics), input);
    }
    return properties;
  }

  async filled(instance: Instance): Promise<Instance> {
    let { component } = instance;
    const basics = { context: await this.#context(''), parameter: component.properties };
    for (const input of inputsOf(component, `component "${component.name}"`)) {
      const into = inComponent(input, component);
      if (into) component = this.#fill(component, into, await this.#read(input, basics, scopesOf(instance)), input);
    }
    return { ...instance, component };
  }

  async isKnown(from: string, instance: Instance): Promise<boolean> {
    return (await this.#find(from, scopesOf(instance))) !== undefined;
  }

  /** Makes a component's outputs known in its place. They are stored when its step ends. */
  async share(rendered: Rendered): Promise<void> {
    const { component } = rendered.instance;
    const [scope = ''] = scopesOf(rendered.instance);
    const fields = { context: await this.#context(''), ...(await liveFields(rendered, this.#tools.clusters)) };
    await Promise.all(
      outputsOf(component, `component "${component.name}"`).map(async ({ name, valueFrom, path }) =>
        this.#set([scope, ...name.split('.')], await this.evaluate(valueFrom, fields, `${path}.valueFrom`)),
      ),
    );
  }

  /** Sets the outputs of a step that has ended. One that cannot be evaluated is null, and the result says why. */
  async publish(step: PlannedStep, statuses: Statuses, own: Fields | undefined): Promise<string | undefined> {
    const { phase } = statuses.of(step);
    const parameter = own && step.inputs.length > 0 ? await this.propertiesOf(step, statuses) : step.properties;
    const fields = { ...(await this.#basics(step, statuses)), parameter, ...own };
    const hasGiven = (other: PlannedStep, name: string): boolean =>
      statuses.of(other).phase === 'succeeded' && gives(other, name);
    const due = step.outputs.filter(
      ({ name }) => phase === 'succeeded' || !statuses.steps.some((s) => hasGiven(s, name)),
    );
    const problems = await Promise.all(
      due.map(async ({ name, valueFrom, path }) => {
        let [value, problem]: [unknown, string?] = [null];
        try {
          if (phase !== 'skipped') value = await this.evaluate(valueFrom, fields, `${path}.valueFrom`);
        } catch (error) {
          if (isOutage(error)) throw error;
          problem = `output "${name}" is null: ${describe(error)}`;
        }
        await this.#set(name.split('.'), value);
        return problem ?? [];
      }),
    );
    return (phase === 'succeeded' && problems.flat().join('; ')) || undefined;
  }

  async save(): Promise<void> {
    this.backend = await (await this.store()).save();
  }

  async #set(names: string[], value: unknown): Promise<void> {
    const store = await this.store();
    store.vars = withValueAt(store.vars, names, value, `output "${names.at(-1)}"`);
  }

  async #find(from: string, scopes: string[]): Promise<unknown> {
    const { vars } = await this.store();
    const names = from.split('.');
    const paths = [...scopes.map((scope) => [scope, ...names]), names];
    // What lies under a null output is null too.
    const isNull = (path: string[]): boolean => path.some((_, at) => valueAt(vars, path.slice(0, at + 1)) === null);
    return paths.map((path) => (isNull(path) ? null : valueAt(vars, path))).find((value) => value !== undefined);
  }

  async #read({ from, path }: Input, basics: Fields, scopes: string[] = []): Promise<unknown> {
    const builtIn = isBuiltIn(from) ? valueAt(basics, parsePath(from, path).map(String)) : undefined;
    const value = builtIn === undefined ? await this.#find(from, scopes) : builtIn;
    if (value !== undefined) return value;
    if (isBuiltIn(from)) throw new ApplicationError(`${path}.from: "${from}" is not there`);
    throw new ApplicationError(
      `${path}.from: "${from}" is not among this run's values; if they were lost, restart the workflow`,
    );
  }

  #fill<T>(root: T, into: NonNullable<Input['into']>, value: unknown, { path }: Input): T {
    this.#used.push(value);
    return withValueAt(root, into, value, `${path}.parameterKey`);
  }

  async #basics(step: PlannedStep, statuses: Statuses): Promise<Fields> {
    const expressions = [step.if, ...step.outputs.map(({ valueFrom }) => valueFrom)].join('\n');
    const own = { stepName: step.name, stepSessionID: statuses.of(step).id, stepGroupName: step.group };
    return { parameter: step.properties, context: { ...(await this.#context(expressions)), ...own } };
  }

  #context(expressions: string): Promise<Fields> {
    return contextFor({ name: this.#tools.app.metadata.name, cluster: '', spec: {} }, [expressions], this.#tools);
  }
}

/** Under `deploy`, a value belongs to its place and replica. A replica also sees those of its place. */
function scopesOf({ cluster, namespace = '', replicaKey = '' }: Instance): string[] {
  return [`${cluster}/${namespace}/${replicaKey}`, `${cluster}/${namespace}/`];
}

function statusFields(statuses: Statuses): Fields {
  const entryOf = (step: PlannedStep): Fields => {
    const { phase = 'pending', reason, subSteps: _, ...rest } = statuses.of(step);
    const flags = {
      succeeded: phase === 'succeeded',
      failed: phase === 'failed',
      skipped: phase === 'skipped',
      timeout: reason === 'Timeout',
      failedAfterRetries: reason === 'FailedAfterRetries',
      terminate: reason === 'Terminate',
    };
    return { ...rest, phase, reason, ...flags };
  };
  const aliases = statuses.steps.toReversed().flatMap((step) => (step.alias ? [[step.alias, entryOf(step)]] : []));
  return Object.fromEntries([...aliases, ...statuses.steps.map((step) => [step.name, entryOf(step)])]);
}

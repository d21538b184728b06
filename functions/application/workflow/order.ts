// Works out which steps wait for which. Pure.
import type { App } from '../kinds.ts';
import { ApplicationError } from '../model.ts';
import { findCycle } from './cycles.ts';
import { flattened, type Input, type PlannedStep } from './step.ts';
import { gives, inputsOf, isBuiltIn, requireUniqueOutputs, stepsNamedIn } from './values/declared.ts';

/** Sets `needs` and `after`. Throws for a name that is unknown or used twice, and for a cycle. */
export function orderSteps(steps: PlannedStep[], app: App, path: string): void {
  const all = flattened(steps);
  const byName = new Map<string, PlannedStep>();
  for (const step of all) {
    if (byName.has(step.name)) throw new ApplicationError(`${step.path}.name: "${step.name}" is used twice`);
    byName.set(step.name, step);
  }
  requireUniqueOutputs(all.flatMap(({ outputs }) => outputs));

  for (const [at, step] of all.entries()) {
    // Where several steps fit, as when one cluster after another gets a component, the later ones are not meant.
    const find = (fits: (other: PlannedStep) => boolean, otherwise: string): string[] => {
      const earlier = all.slice(0, at).filter(fits);
      const found = earlier.length > 0 ? earlier : all.filter(fits);
      if (found.length === 0) throw new ApplicationError(otherwise);
      return found.map(({ name }) => name);
    };
    const named = step.dependsOn.flatMap((name) =>
      byName.has(name)
        ? name
        : find((other) => other !== step && other.alias === name, `${step.path}.dependsOn: there is no step "${name}"`),
    );
    const deliverers = step.components
      .flatMap(({ dependsOn = [] }) => dependsOn)
      .filter((needed) => !delivers(step, needed))
      .flatMap((needed) =>
        find(
          (other) => delivers(other, needed),
          `step "${step.name}" depends on component "${needed}", which no step delivers`,
        ),
      );
    const givers = [...step.inputs, ...inputsFromOutside(step, app)]
      .filter(({ from }) => !isBuiltIn(from) || all.some((other) => gives(other, from)))
      .flatMap(({ from, path }) =>
        find((other) => gives(other, from), `${path}.from: no step has the output "${from}"`),
      );
    step.givers = givers;
    step.needs = [...new Set([...named, ...deliverers])];
    const previous = step.previous === undefined ? [] : [step.previous];
    step.after = [...new Set([...step.needs, ...givers, ...watched(step, all, at), ...previous])];
  }

  const edgesOf = ({ after, subSteps = [], group }: PlannedStep): string[] => [
    ...after,
    ...subSteps.map(({ name }) => name),
    ...(group === undefined ? [] : (byName.get(group)?.after ?? [])),
  ];
  const cycle = findCycle(new Map(all.map((step) => [step.name, edgesOf(step)])));
  if (cycle) throw new ApplicationError(`${path}: these steps wait for each other: ${cycle.join(' -> ')}`);
}

/** The earlier steps that its `if` asks about. Were they not waited for, the answer would depend on timing. */
function watched(step: PlannedStep, all: PlannedStep[], at: number): string[] {
  return (step.if ? stepsNamedIn(step.if) : []).flatMap((asked) => {
    const other = all.find(({ name }) => name === asked) ?? all.find(({ alias }) => alias === asked);
    if (!other) throw new ApplicationError(`${step.path}.if: there is no step "${asked}"`);
    return all.indexOf(other) < at && other.name !== step.group ? other.name : [];
  });
}

/** The inputs of its components that none of its other components answers. */
function inputsFromOutside({ components, replicas }: PlannedStep, app: App): Input[] {
  return components
    .filter(({ inputs }) => inputs?.length)
    .flatMap((component) => {
      const at = app.spec.components.findIndex(({ name }) => name === component.name);
      return inputsOf(component, `spec.components[${at}]`).filter(({ from, path }) => {
        const giver = components.find((other) => gives(other, from));
        const keys = giver && replicas?.get(giver.name);
        if (keys && !replicas?.get(component.name)?.every((key) => keys.includes(key))) {
          throw new ApplicationError(
            `${path}.from: "${from}" differs by replica, so "${component.name}" needs the same keys`,
          );
        }
        return !giver;
      });
    });
}

function delivers(step: PlannedStep, component: string): boolean {
  return step.components.some(({ name }) => name === component);
}

// Checks how components rest on each other. Pure.
import type { App, Component } from '../kinds.ts';
import { ApplicationError } from '../model.ts';
import { requireUniqueNames } from '../properties.ts';
import { findCycle } from './cycles.ts';
import { gives, inComponent, inputsOf, outputsOf, requireUniqueOutputs } from './values/declared.ts';

export function checkComponents({ spec: { components } }: App): void {
  requireUniqueNames(components, 'spec.components');
  const names = new Set(components.map(({ name }) => name));
  for (const [at, component] of components.entries()) {
    const path = `spec.components[${at}]`;
    const unknown = component.dependsOn?.find((needed) => !names.has(needed));
    if (unknown !== undefined) {
      throw new ApplicationError(`${path}.dependsOn: "${component.name}" needs "${unknown}", which is no component`);
    }
    for (const input of inputsOf(component, path)) inComponent(input, component);
  }
  requireUniqueOutputs(components.flatMap((component, at) => outputsOf(component, `spec.components[${at}]`)));

  const edgesOf = (component: Component): string[] => [
    ...(component.dependsOn ?? []),
    ...giversOf(component, components).map(({ name }) => name),
  ];
  const cycle = findCycle(new Map(components.map((component) => [component.name, edgesOf(component)])));
  if (cycle) throw new ApplicationError(`spec.components: dependsOn or inputs form a cycle: ${cycle.join(' -> ')}`);
}

/** Those of `others` whose outputs it takes. */
export function giversOf({ inputs = [] }: Component, others: Component[]): Component[] {
  return inputs.flatMap(({ from }) => others.filter((other) => gives(other, from)));
}

import type { Component } from '../kinds.ts';
import { recordsIn } from './past.ts';
import type { Dependents } from './removal.ts';

/** Components come from several specs, newest first, so a dependency that would close a cycle is the outdated one. */
export function dependentsAmong(components: Component[]): Dependents {
  const dependents: Dependents = new Map(components.map(({ name }) => [name, new Set()]));
  for (const component of components) {
    for (const needed of needsOf(component, components)) {
      const users = [component.name, ...(dependents.get(component.name) ?? [])];
      if (users.includes(needed)) continue;
      for (const [name, known] of dependents) {
        if (name === needed || known.has(needed)) for (const user of users) known.add(user);
      }
    }
  }
  return dependents;
}

function needsOf({ dependsOn, inputs }: Component, all: Component[]): string[] {
  const wanted = recordsIn(inputs).map(({ from }) => from);
  const makers = all.filter(({ outputs }) => recordsIn(outputs).some(({ name }) => wanted.includes(name)));
  return [...(Array.isArray(dependsOn) ? dependsOn : []), ...makers.map(({ name }) => name)];
}

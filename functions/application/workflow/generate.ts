import type { Step } from '../kinds.ts';
import type { Blueprint } from './step.ts';

/** The steps of an Application that gives none. */
export function generateSteps({ app, policies }: Pick<Blueprint, 'app' | 'policies'>): Step[] {
  const { components } = app.spec;
  const topologies = policies.builtIn.filter(({ effects }) => effects.place).map(({ name }) => name);
  const overrides = policies.builtIn.filter(({ type }) => type === 'override').map(({ name }) => name);
  const deployStep = (name: string, names: string[]): Step => ({
    name,
    type: 'deploy',
    properties: { policies: names },
  });
  if (topologies.length > 0) return topologies.map((name) => deployStep(`deploy-${name}`, [...overrides, name]));
  if (overrides.length > 0 || components.some(({ type }) => type === 'ref-objects')) {
    return [deployStep('deploy', overrides)];
  }
  return components.map(({ name }) => ({ name, type: 'apply-component', properties: { component: name } }));
}

/** The generated steps do not replicate, as that would replace the objects of an Application that KubeVela deployed. */
export function idlePolicies({ policies }: Blueprint): string[] {
  return policies.builtIn
    .filter(({ effects }) => effects.replicate)
    .map(({ name, path }) => `${path}: policy "${name}" needs a deploy step that names it`);
}

import type { Step } from '../kinds.ts';
import { ApplicationError } from '../model.ts';
import type { Blueprint } from './step.ts';

/** The steps of an Application that gives none. */
export function generateSteps({ app, policies }: Blueprint): Step[] {
  // KubeVela passes over it. Acting on it would replace the objects of an Application that KubeVela deployed.
  const idle = policies.builtIn.find(({ effects }) => effects.replicate);
  if (idle) throw new ApplicationError(`${idle.path}: policy "${idle.name}" needs a deploy step that names it`);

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

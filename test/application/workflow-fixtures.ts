// What the `vela` command does to `status.workflow`, and short ways to write steps.
import { parsePolicies } from '../../functions/application/policies/index.ts';
import { sourceOf } from '../../functions/application/source.ts';
import { planWorkflow } from '../../functions/application/workflow/plan.ts';

export const note = (name, more = {}) => ({ name, type: 'note', ...more });
export const server = (name, more = {}) => ({ name, type: 'server', ...more });
export const step = (name, type, properties = {}, more = {}) => ({ name, type, properties, ...more });
export const apply = (component, more = {}) => step(component, 'apply-component', { component }, more);
export const say = (name, more = {}) => step(name, 'print-message-in-status', { message: name }, more);
export const group = (name, subSteps, more = {}) => ({ name, type: 'step-group', subSteps, ...more });

export function plan(spec, components = new Map()) {
  const app = { metadata: { name: 'app', namespace: 'default' }, spec };
  const { policies, workflow: given } = sourceOf(app);
  return planWorkflow({ app, given, policies: parsePolicies(policies), definitions: { components } });
}

export const allSteps = (run) => (run.steps ?? []).flatMap((one) => [one, ...(one.subSteps ?? [])]);

/** Each step's phase, or its reason if it has failed. */
export const statesOf = (run) =>
  Object.fromEntries(allSteps(run).map(({ name, phase, reason }) => [name, phase === 'failed' ? reason : phase]));

const hasEnded = ({ phase, reason }) =>
  ['succeeded', 'skipped'].includes(phase) || (phase === 'failed' && reason !== 'Execute');

function moved(run, suspend, from, to, name) {
  const copy = structuredClone(run);
  for (const one of allSteps(copy).toReversed()) {
    if (one.phase !== from || (name && one.name !== name)) continue;
    for (const each of [one, ...(one.subSteps ?? []).filter((sub) => !hasEnded(sub))]) each.phase = to;
  }
  return { ...copy, suspend };
}

export const vela = {
  suspend: (run, name = '') => moved(run, true, 'running', 'suspending', name),
  resume: (run, name = '') => moved(run, false, 'suspending', 'running', name),
  terminate(run) {
    const copy = structuredClone(run);
    for (const one of allSteps(copy)) {
      if (one.phase !== 'pending' && !hasEnded(one)) Object.assign(one, { phase: 'failed', reason: 'Terminate' });
    }
    return { ...copy, terminated: true, suspend: false };
  },
  restart: () => null,
};

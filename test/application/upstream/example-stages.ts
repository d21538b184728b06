// What is done with an example: it is created, and then approved if a deploy step asks for that.
import { ASSUMED } from './assumed.ts';

/** One that `isLate` is created only when the others have come to rest. */
export function stagesOf(application, companions, isLate) {
  async function create(user) {
    for (const [object, cluster] of ASSUMED[application.metadata.name] ?? []) await user.create(object, cluster);
    try {
      for (const object of [...companions, application]) await user.create(object);
    } catch (error) {
      user.said.push({ asked: 'create', error: error.message });
    }
  }
  async function approve(user) {
    const { status } = await user.get(application);
    const isGate = ({ type, phase }) => type === 'deploy' && phase === 'suspending';
    if (!status?.workflow?.steps?.some(isGate)) return;
    const steps = status.workflow.steps.map((step) => (isGate(step) ? { ...step, phase: 'running' } : step));
    await user.patch(application, { status: { workflow: { suspend: false, steps } } }, '/status');
  }
  if (isLate)
    return [
      { name: 'before', act() {} },
      { name: 'created', act: create },
    ];
  const mayWait = JSON.stringify([application, companions]).includes('"auto":false');
  return [{ name: 'created', act: create }, ...(mayWait ? [{ name: 'approved', act: approve }] : [])];
}

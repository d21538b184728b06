const UNENDED = ['pending', 'running', 'suspending'];
/** Seconds, or a few minutes. A longer one outlasts the comparison on both sides. */
const SHORT = /^(\d+s|[12]m)$/;

/** Whether a step's duration or time-out is running, so that the Application will move on by itself. */
export function hasTimerRunning({ spec, status }) {
  const withSubSteps = (steps = []) => steps.flatMap((step) => [step, ...(step.subSteps ?? [])]);
  const timed = withSubSteps(spec.workflow?.steps)
    .filter(
      ({ type, timeout, properties }) =>
        SHORT.test(timeout) || (type === 'suspend' && SHORT.test(properties?.duration)),
    )
    .map(({ name }) => name);
  const run = status?.workflow;
  return (
    !run?.finished &&
    withSubSteps(run?.steps).some(({ name, phase }) => timed.includes(name) && UNENDED.includes(phase))
  );
}

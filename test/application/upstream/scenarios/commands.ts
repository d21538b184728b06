// The vela command, which works by editing the Application's status.

import { deployment } from '../assumed.ts';
import { app, applying, deliver, gate, inTurn, note, published, server, stuckServer } from './parts.ts';

const workflow =
  (verb, ...more) =>
  (user) =>
    user.vela('workflow', verb, 'shop', ...more);
const status =
  (...more) =>
  (user) =>
    user.vela('status', 'shop', ...more);

const OUTPUT = { outputs: [{ name: 'text', valueFrom: 'output.data.text' }] };
const INPUT = { inputs: [{ from: 'text', parameterKey: 'objects[0].data.text' }] };
const gated = (middle, first, second) =>
  applying(
    app([note('first', 'passed on'), note('second')], {
      steps: [deliver('first', first), middle, deliver('second', second)],
    }),
  );
const plainGate = gated(gate('approve'));
const gateBetweenValues = gated(gate('approve'), OUTPUT, INPUT);
const gateFirst = applying(app([note('second')], { steps: [gate('approve'), deliver('second')] }));
const GROUP = { name: 'both', type: 'step-group', subSteps: [gate('left'), gate('right')] };

const stuck = applying(app([stuckServer('web'), note('second')], { steps: [deliver('web'), deliver('second')] }));
const unstick = (user) =>
  user.patch(
    deployment('web'),
    { status: { observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1 } },
    '/status',
  );

const release = (version, components, last) =>
  applying(
    app(components, { ...published(version), steps: [...components.map(({ name }) => deliver(name)), ...last] }),
  );
const badRelease = {
  created: release('spring', [note('kept'), note('dropped')], []),
  published: release('summer', [note('kept', 'two'), note('added')], [gate('approve')]),
};

export const COMMANDS = {
  status: { created: applying(app([server('web')])), asked: status() },
  resume: { created: gateBetweenValues, asked: status('--detail'), resumed: workflow('resume') },
  'resume-switched': { created: gateBetweenValues, afterwards: workflow('resume') },
  'resume-duration-switched': {
    created: gated(gate('pause', { properties: { duration: '1h' } })),
    afterwards: workflow('resume'),
  },
  'resume-deploy-switched': {
    created: applying(
      app([note('first')], { steps: [{ name: 'out', type: 'deploy', properties: { auto: false, policies: [] } }] }),
    ),
    afterwards: workflow('resume'),
  },
  'resume-update-switched': {
    created: applying(app([note('first')])),
    updated: gateFirst,
    afterwards: workflow('resume'),
  },
  'terminate-first-switched': { created: gateFirst, terminated: workflow('terminate') },
  'resume-sub-steps': {
    created: gated(GROUP),
    'one resumed': workflow('resume', '--step', 'left'),
    afterwards: workflow('resume'),
  },
  suspend: { created: stuck, suspended: workflow('suspend'), ready: unstick, resumed: workflow('resume') },
  'suspend-switched': {
    created: stuck,
    suspended: workflow('suspend'),
    afterwards: inTurn(unstick, workflow('resume')),
  },
  terminate: { created: plainGate, terminated: workflow('terminate'), afterwards: workflow('restart') },
  'waiting-switched': { created: stuck, afterwards: unstick },
  'terminate-waiting': { created: stuck, terminated: workflow('terminate') },
  restart: {
    created: plainGate,
    resumed: workflow('resume'),
    restarted: workflow('restart'),
    'resumed again': workflow('resume'),
  },
  'restart-step': {
    created: plainGate,
    terminated: workflow('terminate'),
    restarted: workflow('restart', '--step', 'approve'),
  },
  rollback: {
    ...badRelease,
    'rolled back': workflow('rollback'),
    'published again': release('autumn', [note('kept', 'three')], []),
  },
  'rollback-switched': { ...badRelease, afterwards: workflow('rollback') },
};

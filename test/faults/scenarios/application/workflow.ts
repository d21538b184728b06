import { Application } from '../../../../functions/application/kinds.ts';
import { ConfigMap } from '../../../application/fixtures.ts';
import { editStatus, key, MINUTE, settle, steps } from '../../support.ts';
import { add, appAt, applicationScenarios, change, note, noteAt, OVERTAKEN, removeApp } from './support.ts';

const gated = (text, properties = {}) => ({
  components: [note('prices', text)],
  workflow: {
    steps: [
      { name: 'gate', type: 'suspend', properties },
      { name: 'prices', type: 'apply-component', properties: { component: 'prices' } },
    ],
  },
});

/** As `vela workflow resume` does. The ConfigMap is a witness that the function cannot overwrite. */
async function approve(world) {
  await world.api.create(ConfigMap, { metadata: key('approval') });
  const [gate] = (await world.api.get(Application.unchecked, key('shop'))).status.workflow.steps;
  await editStatus(world, Application, 'shop', {
    workflow: { suspend: false, steps: [{ ...gate, phase: 'running' }] },
  });
}

const passing = (text) => ({
  components: [],
  workflow: {
    steps: [
      {
        name: 'give',
        type: 'print-message-in-status',
        properties: { message: text },
        outputs: [{ name: 'text', valueFrom: 'parameter.message' }],
      },
      {
        name: 'take',
        type: 'export2config',
        properties: { configName: 'prices' },
        inputs: [{ from: 'text', parameterKey: 'data.text' }],
      },
    ],
  },
});

const textAt = (moment) => noteAt(moment, 'prices')?.data.text;

export const workflow = applicationScenarios({
  'timed-gate': {
    change: add(gated('first', { duration: '1m' })),
    newer: removeApp(),
    forbidden: {
      'the step ran early': (at) => textAt(at) && at.elapsedMs < MINUTE,
      'the step never ran': (at) => at.isOver && appAt(at) && !textAt(at),
      // The sweep would be later still.
      'the step ran later than a second ring': (at) => {
        const { startTime, endTime } = appAt(at)?.status?.workflow ?? {};
        return Date.parse(endTime) - Date.parse(startTime) > 2 * MINUTE;
      },
    },
    setAside: Object.fromEntries(
      ['workflow.endTime', 'steps.firstExecuteTime', 'steps.lastExecuteTime'].map((field) => [
        field,
        'A ring that is lost comes again a minute later.',
      ]),
    ),
  },
  // The approval comes while a pass that has not seen it is stalled.
  gate: {
    change: add(gated('first')),
    newer: steps(settle, approve),
    forbidden: {
      'the step ran without approval': (at) => textAt(at) && !noteAt(at, 'approval'),
      'the approval was lost': (at) => at.isOver && noteAt(at, 'approval') && !textAt(at),
    },
  },
  // The newer version has a gate of its own, which nobody opens.
  approve: {
    before: steps(add(gated('first')), settle),
    change: approve,
    newer: steps(settle, change(gated('second'))),
    forbidden: {
      'the step ran without approval': (at) => textAt(at) === 'second',
      'the approval was lost': (at) => at.isOver && !textAt(at),
    },
    setAside: OVERTAKEN,
  },
  values: {
    change: add(passing('first')),
    newer: change(passing('second')),
    forbidden: {
      "the value is not this run's": (at) =>
        at.isOver && textAt(at) !== appAt(at).spec.workflow.steps[0].properties.message,
    },
    setAside: OVERTAKEN,
  },
});

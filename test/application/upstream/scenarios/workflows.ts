import { app, applying, deliver, gate, note } from './parts.ts';

const NOTES = [note('first'), note('second')];
const say = (name, more) => ({ name, type: 'print-message-in-status', properties: { message: name }, ...more });

export const WORKFLOWS = {
  duration: {
    created: applying(
      app(NOTES, { steps: [deliver('first'), gate('pause', { properties: { duration: '20s' } }), deliver('second')] }),
    ),
  },
  conditions: {
    created: applying(
      app(NOTES, {
        steps: [
          deliver('first', { outputs: [{ name: 'text', valueFrom: 'output.data.text' }] }),
          say('matches', { inputs: [{ from: 'text' }], if: 'inputs.text == "one"' }),
          say('differs', { inputs: [{ from: 'text' }], if: 'inputs.text == "two"' }),
          gate('unanswered', { timeout: '3s' }),
          deliver('second'),
          say('late', { if: 'status.unanswered.timeout' }),
          say('regardless', { if: 'always' }),
        ],
      }),
    ),
  },
};

import { defineFunction, defineKind, done, parseDuration, stalled, wakeAt } from 'zeroloop';
import * as z from 'zod/mini';

// The schema checks the fields that the function reads, and gives them their types. Other fields pass untouched.
export const Reminder = defineKind({
  apiVersion: 'my-function.example.com/v1',
  kind: 'Reminder',
  plural: 'reminders',
  namespaced: true,
  schema: z.object({ spec: z.object({ after: z.string() }) }),
});

// Marks a Reminder as due once it is as old as `spec.after`. Until then, nothing runs.
export default defineFunction({
  name: 'my-function',
  for: Reminder,
  permissions: [{ kind: Reminder, subresource: 'status', verbs: ['patch'] }],
  async reconcile(reminder, { api, now }) {
    const delay = parseDuration(reminder.spec.after);
    if (delay === undefined) return stalled('spec.after must be a duration such as 90s or 2h');

    const dueAt = new Date(Date.parse(reminder.metadata.creationTimestamp) + delay);
    const isDue = dueAt <= now;
    // A patch that would change nothing is not sent.
    await api.patchStatus(Reminder, reminder, { phase: isDue ? 'Due' : 'Waiting' });
    return isDue ? done() : wakeAt(dueAt);
  },
});

import { defineFunction, defineKind, done } from 'zeroloop';

export const Note = defineKind({ apiVersion: 'test.zeroloop.dev/v1', kind: 'Note', plural: 'notes', namespaced: true });

/** Writes the time of each pass on a Note. */
export default defineFunction({
  name: 'stamp',
  for: Note,
  permissions: [{ kind: Note, verbs: ['patch'] }],
  async reconcile(note, { api, now }) {
    await api.patch(Note, note, { stampedAt: now.toISOString() });
    return done();
  },
});

import type { Cue } from '../cue/index.ts';
import { ApplicationError } from '../model.ts';

/**
 * Runs tasks side by side, holding each one's call to cue until every other has made its own or ended. So a task reads
 * as one component's story, while the number of spawns does not grow with the number of components.
 * A task must await one call before it makes the next.
 */
export function inLockstep<T>(cue: Cue, tasks: ((cue: Cue) => Promise<T>)[]): Promise<(T | ApplicationError)[]> {
  let busy = tasks.length;
  const flushes: (() => void)[] = [];

  function pause(): void {
    if (--busy === 0) for (const flush of flushes) flush();
  }

  function gathered<Q, A>(call: (questions: Q[]) => Promise<A[]>): (questions: Q[]) => Promise<A[]> {
    const held: { questions: Q[]; answer(answers: Promise<A[]>): void }[] = [];
    flushes.push(() => {
      const callers = held.splice(0);
      if (callers.length === 0) return;
      busy += callers.length;
      const answers = call(callers.flatMap(({ questions }) => questions));
      let end = 0;
      for (const { questions, answer } of callers) {
        const start = end;
        end += questions.length;
        answer(answers.then((all) => all.slice(start, start + questions.length)));
      }
    });
    return (questions) =>
      new Promise((answer) => {
        held.push({ questions, answer });
        pause();
      });
  }

  const shared: Cue = { evaluate: gathered(cue.evaluate), probe: gathered(cue.probe), query: gathered(cue.query) };
  return Promise.all(
    tasks.map(async (task) => {
      try {
        return await task(shared);
      } catch (error) {
        if (error instanceof ApplicationError) return error;
        throw error;
      } finally {
        pause();
      }
    }),
  );
}

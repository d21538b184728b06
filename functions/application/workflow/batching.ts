/** Serves the calls that are made together with one call of `serve`, and one batch at a time. */
export function batching<T, R>(serve: (items: T[]) => Promise<(item: T) => R>): (item: T) => Promise<R> {
  let gathering: { items: T[]; answer: Promise<(item: T) => R> } | undefined;
  let previous: Promise<unknown> = Promise.resolve();
  return async (item) => {
    if (!gathering) {
      const items: T[] = [];
      const answer = previous
        .then(() => new Promise((resolve) => setImmediate(resolve)))
        .then(() => {
          gathering = undefined;
          return serve(items);
        });
      previous = answer.catch(() => {});
      gathering = { items, answer };
    }
    gathering.items.push(item);
    return (await gathering.answer)(item);
  };
}

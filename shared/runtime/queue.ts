interface Lane<T> {
  running: Promise<unknown>;
  followUp?: { result: Promise<T>; events: number } | undefined;
}

/** More keys than this at once, and the sender is asked to come back: waiting here would only hold memory. */
const MOST_LANES = 256;

/**
 * Runs for one key are serial. Events that arrive during a run share one follow-up run, and never the run in
 * progress, which may have read the object before the change that they announce.
 */
export class RunQueue<T> {
  readonly #lanes = new Map<string, Lane<T>>();

  /** `work` is told how many events it answers. */
  run(key: string, work: (events: number) => Promise<T>): Promise<T> {
    const lane = this.#lanes.get(key);
    if (!lane) {
      if (this.#lanes.size >= MOST_LANES)
        return Promise.reject(new Error(`overloaded: ${MOST_LANES} runs are under way`));
      return this.#start(key, work(1));
    }
    if (lane.followUp) {
      lane.followUp.events++;
      return lane.followUp.result;
    }
    const followUp: NonNullable<Lane<T>['followUp']> = {
      events: 1,
      result: lane.running.then(() => this.#start(key, work(followUp.events))),
    };
    lane.followUp = followUp;
    return followUp.result;
  }

  #start(key: string, result: Promise<T>): Promise<T> {
    const end = (): void => {
      if (!lane.followUp) this.#lanes.delete(key);
    };
    const lane: Lane<T> = { running: result.then(end, end) };
    this.#lanes.set(key, lane);
    return result;
  }
}

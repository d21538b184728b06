import type { EventMessage } from '../../shared/source/message.ts';

export interface OutboxOptions {
  /** Retries by itself, and rejects when it has given up. */
  send(message: EventMessage): Promise<void>;
  /** An event was given up on. */
  onFailure(message: EventMessage, error: unknown): void;
  /** This many waiting events were thrown away. */
  onOverflow(dropped: number): void;
  mostInFlight: number;
  mostWaiting: number;
}

/** Sends different objects' events side by side. For one object it holds one event in flight and the newest waiting. */
export class Outbox {
  readonly #options: OutboxOptions;
  /** By subject, oldest first. */
  readonly #waiting = new Map<string, EventMessage>();
  readonly #inFlight = new Map<string, Promise<void>>();

  constructor(options: OutboxOptions) {
    this.#options = options;
  }

  add(message: EventMessage): void {
    const subject = message.headers['ce-subject'] ?? '';
    this.#waiting.set(subject, message);
    this.#sendWhatMayGo();
    const { size } = this.#waiting;
    if (size <= this.#options.mostWaiting) return;
    this.#waiting.clear();
    this.#options.onOverflow(size);
  }

  /** Resolves when nothing is waiting or in flight. */
  async drained(): Promise<void> {
    while (this.#inFlight.size > 0) await Promise.all(this.#inFlight.values());
  }

  #sendWhatMayGo(): void {
    for (const [subject, message] of this.#waiting) {
      if (this.#inFlight.size >= this.#options.mostInFlight) return;
      if (this.#inFlight.has(subject)) continue;
      this.#waiting.delete(subject);
      const sending = this.#options
        .send(message)
        .catch((error) => this.#options.onFailure(message, error))
        .finally(() => {
          this.#inFlight.delete(subject);
          this.#sendWhatMayGo();
        });
      this.#inFlight.set(subject, sending);
    }
  }
}

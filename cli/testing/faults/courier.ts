import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../shared/api/errors.ts';
import { isSameKind, type KubeObject } from '../../../shared/api/kind.ts';
import { alarmTarget, annotatedTime, PingSource, WAKE_AT } from '../../../shared/runtime/alarm-format.ts';
import type { Answer, RunningFunction } from '../running-function.ts';
import { type Fault, numbered, shuffled } from './points.ts';
import { type ChangeType, identityOf } from './records.ts';
import type { Rig } from './rig.ts';

/** Far more than any scenario needs. */
const MOST_DELIVERIES = 150;
const MOST_ATTEMPTS = 10;

interface Letter {
  name: string;
  send(to: RunningFunction): Promise<Answer>;
  attempts?: number;
}

export function dueTime(object: KubeObject): Date | undefined {
  return isSameKind(object, PingSource) ? annotatedTime(object, WAKE_AT) : undefined;
}

/** Plays Knative's part, one event at a time, so that a run can be repeated. */
export class Courier {
  /** The events delivered so far. */
  readonly names: string[] = [];
  fault: Fault | undefined;
  hasStruck = false;
  readonly #rig: Rig;
  readonly #trace: string[];
  #queue: Letter[] = [];
  #late: Letter[] = [];
  #inHand: Letter | undefined;

  constructor(rig: Rig, trace: string[]) {
    this.#rig = rig;
    this.#trace = trace;
  }

  announce(type: ChangeType, object: KubeObject): void {
    const { for: kind, watches = [] } = this.#rig.source.definition;
    const isWatched = watches.some(
      ({ kind, withLabel }) => isSameKind(kind, object) && (!withLabel || withLabel in (object.metadata.labels ?? {})),
    );
    if (isWatched || isSameKind(kind, object)) {
      this.#post({ name: `${type} ${identityOf(object)}`, send: (to) => to.changed(object, type) });
    }
  }

  ring(alarm: KubeObject): void {
    const target = alarmTarget(alarm);
    if (target) this.#post({ name: `ring ${target.name}`, send: (to) => to.ring(target) });
  }

  sweep(): void {
    this.#post({ name: 'sweep', send: (to) => to.sweep() });
  }

  /** As a sender does that has waited too long for its answer. */
  sendAgain(): void {
    if (this.#inHand) this.#post(this.#inHand);
  }

  /** Delivers to that instance until nothing is left. */
  async drain(index: 0 | 1): Promise<void> {
    for (let letter = this.#next(); letter; letter = this.#next()) {
      const name = numbered(this.names, letter.name);
      if (this.names.length > MOST_DELIVERIES) throw new Error(`endless echo: ${name}, and no end in sight`);
      const strike = this.fault?.at === name ? this.fault.kind : undefined;
      if (strike) {
        this.hasStruck = true;
        this.#trace.push(`FAULT ${strike} ${name}`);
      }
      if (strike === 'delay' || strike === 'repeat') this.#late.push(letter);
      if (strike === 'repeat') {
        // Both must be up, or they would not race.
        await Promise.all([this.#rig.instance(0), this.#rig.instance(1)]);
        await Promise.all([this.#deliver(letter, 0), this.#deliver(letter, 1)]);
      } else if (!strike) await this.#deliver(letter, index);
    }
  }

  /** Events that wait for the same thing are one, as in the runtime's own queue. */
  #post(letter: Letter): void {
    if (!this.#queue.some(({ name }) => name === letter.name)) this.#queue.push(letter);
  }

  #next(): Letter | undefined {
    for (const { type, data, request } of this.#rig.sink.events.splice(0)) {
      const { name = '' } = data as { name?: string };
      this.#post({ name: `${type} ${name}`.trim(), send: (to) => to.post(request) });
    }
    if (this.fault?.kind === 'shuffle') {
      this.hasStruck = true;
      this.#queue = shuffled(this.#queue, `${this.fault.at} ${this.names.length}`, ({ name }) => name);
    }
    return this.#queue.shift() ?? this.#late.shift();
  }

  async #deliver(letter: Letter, index: 0 | 1): Promise<void> {
    this.#inHand = letter;
    this.#trace.push(`> ${letter.name}, to instance ${index + 1}`);
    const { status, body } = await letter
      .send(await this.#rig.instance(index))
      .catch((error: unknown) => ({ status: 503, body: { detail: messageOf(error) } as Answer['body'] }));
    const said = [status, body?.outcome, body?.wakeAt, body?.reason, body?.detail].filter(Boolean).join(' ');
    this.#trace.push(`< ${said}`);
    if (status < 300) return;
    const attempts = (letter.attempts ?? 0) + 1;
    if (status < 500 || attempts === MOST_ATTEMPTS) throw new Error(`undeliverable: ${letter.name} answered ${said}`);
    // One fault costs one attempt. More are needed only while an API server comes back.
    if (attempts > 1) await sleep(attempts * attempts * 20);
    this.#queue.push({ ...letter, attempts });
  }
}

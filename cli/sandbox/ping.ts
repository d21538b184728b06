import { CronExpressionParser } from 'cron-parser';
import { messageOf } from '../../shared/api/errors.ts';
import { type EventMessage, toMessage } from '../../shared/source/message.ts';

export interface PingSource {
  metadata: { name: string; namespace?: string | undefined; labels?: Record<string, string> | undefined };
  spec: {
    schedule?: string;
    timezone?: string;
    contentType?: string;
    data?: string;
    dataBase64?: string;
    ceOverrides?: { extensions?: Record<string, string> };
    sink?: { uri?: string; ref?: { kind?: string; name?: string } };
  };
}

/** Timers stand still while a laptop sleeps, and overflow after 24 days, so the clock is read again this often. */
const LONGEST_TIMER_MS = 10_000;

export function nextFiring({ schedule, timezone }: PingSource['spec'], after: Date): Date {
  const [, zone = timezone, cron] = /^(?:(?:CRON_)?TZ=(\S+)\s+)?(.*)$/s.exec(schedule || '* * * * *') ?? [];
  return CronExpressionParser.parse(cron ?? '', { currentDate: after, tz: zone || 'UTC' })
    .next()
    .toDate();
}

export function pingMessage({ metadata: { name, namespace = '' }, spec }: PingSource): EventMessage {
  const extensions = Object.entries(spec.ceOverrides?.extensions ?? {});
  const { headers, body } = toMessage(
    {
      ...Object.fromEntries(extensions.map(([extension, value]) => [extension.toLowerCase(), value])),
      type: 'dev.knative.sources.ping',
      source: `/apis/v1/namespaces/${namespace}/pingsources/${name}`,
      datacontenttype: spec.contentType,
    },
    spec.dataBase64 ? Buffer.from(spec.dataBase64, 'base64') : (spec.data ?? ''),
  );
  return { headers: { ...headers, 'kn-namespace': namespace }, body };
}

/** Rings PingSources by their schedules. As on Knative, a time that passed before arming is never made up. */
export class Pinger {
  readonly #armed = new Map<string, { source: PingSource; timer: NodeJS.Timeout }>();
  readonly #ring: (source: PingSource) => void;
  readonly #onError: (error: Error) => void;

  constructor(ring: (source: PingSource) => void, onError: (error: Error) => void) {
    this.#ring = ring;
    this.#onError = onError;
  }

  arm(source: PingSource): void {
    const armed = this.#armed.get(source.metadata.name);
    if (
      armed &&
      armed.source.spec.schedule === source.spec.schedule &&
      armed.source.spec.timezone === source.spec.timezone
    ) {
      armed.source = source;
      return;
    }
    this.disarm(source.metadata.name);
    this.#reportFailure(source, () => this.#waitFor(nextFiring(source.spec, new Date()), source));
  }

  disarm(name: string): void {
    clearTimeout(this.#armed.get(name)?.timer);
    this.#armed.delete(name);
  }

  armOnly(sources: PingSource[]): void {
    const wanted = new Set(sources.map(({ metadata }) => metadata.name));
    for (const name of this.#armed.keys()) if (!wanted.has(name)) this.disarm(name);
    for (const source of sources) this.arm(source);
  }

  #reportFailure({ metadata }: PingSource, step: () => void): void {
    try {
      step();
    } catch (error) {
      this.#onError(new Error(`PingSource ${metadata.name} cannot ring: ${messageOf(error)}`));
    }
  }

  #waitFor(at: Date, source: PingSource): void {
    const onTimer = (): void => {
      if (Date.now() < at.getTime()) {
        this.#waitFor(at, armed.source);
        return;
      }
      this.disarm(source.metadata.name);
      this.arm(armed.source);
      this.#reportFailure(source, () => this.#ring(armed.source));
    };
    const armed = { source, timer: setTimeout(onTimer, Math.min(at.getTime() - Date.now(), LONGEST_TIMER_MS)) };
    this.#armed.set(source.metadata.name, armed);
  }
}

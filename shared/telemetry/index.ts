import type { Environment } from '../runtime/config.ts';
import type { Log } from '../runtime/log.ts';
import type { Observer } from '../runtime/observer.ts';
import { readTelemetrySettings } from './settings.ts';

/** Loads the SDK only if a signal is on. Rejects with one line that names a bad variable. */
export async function startTelemetry(instance: string, env: Environment, log: Log): Promise<Observer | undefined> {
  const settings = readTelemetrySettings(env);
  return settings && (await import('./observer.ts')).createObserver(instance, settings, log);
}

import { messageOf } from '../../shared/api/errors.ts';
import type { Connection } from '../../shared/connection/connection.ts';
import { connect } from '../../shared/connection/index.ts';
import type { KubeconfigChoice } from '../../shared/connection/kubeconfig.ts';
import type { FunctionDefinition } from '../../shared/function.ts';
import { type Environment, readConfig } from '../../shared/runtime/config.ts';
import { kindsToWatch } from '../../shared/source/kinds.ts';
import type { WatchedKind } from '../../shared/source/watch.ts';
import { parseDuration } from '../../shared/time/duration.ts';
import { DEFAULT_NAMESPACE } from '../manifests/manifest.ts';
import { UsageError } from '../program.ts';

export interface RelaySettings {
  instance: string;
  connection: Connection;
  kinds: WatchedKind[];
  sink: string;
  /** Where the relay itself lives. */
  namespace: string;
  silenceMs: number | undefined;
  port: number;
  host: string | undefined;
}

/** Calls no server. Throws one line that names the flag or variable. */
export function readRelaySettings(
  definition: FunctionDefinition,
  flags: KubeconfigChoice,
  env: Environment,
): RelaySettings {
  try {
    // The function's own settings are not the relay's to need.
    const { instance, sink, namespaces, alarmNamespace, port, host } = readConfig({ ...definition, settings: [] }, env);
    if (!sink) throw new Error('K_SINK: must be set to the address of the Broker, or of the function');
    const kinds = kindsToWatch([definition]).flatMap((watched) =>
      watched.kind.namespaced && namespaces ? namespaces.map((namespace) => ({ ...watched, namespace })) : watched,
    );
    const silenceMs = readSilence(env.ZEROLOOP_RELAY_SILENCE?.trim());
    const namespace = alarmNamespace ?? DEFAULT_NAMESPACE;
    return { instance, connection: connectBy(flags, env), kinds, sink, namespace, silenceMs, port, host };
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
}

function connectBy({ kubeconfig, context }: KubeconfigChoice, env: Environment): Connection {
  const objects = env.ZEROLOOP_OBJECTS_KUBECONFIG?.trim();
  try {
    return connect({ kubeconfig: kubeconfig || objects, context });
  } catch (error) {
    const origin = kubeconfig ? '--kubeconfig' : objects ? 'ZEROLOOP_OBJECTS_KUBECONFIG' : 'KUBECONFIG';
    throw new Error(`${origin}: ${messageOf(error)}`);
  }
}

function readSilence(text: string | undefined): number | undefined {
  if (!text) return undefined;
  const ms = parseDuration(text) ?? 0;
  // A watch's own time-out is in whole seconds, and has to come first.
  if (ms >= 3000 && ms <= 3_600_000) return ms;
  throw new Error(`ZEROLOOP_RELAY_SILENCE: ${JSON.stringify(text)} is not a duration such as 90s, from 3s to 1h`);
}

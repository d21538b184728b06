import { messageOf } from '../../shared/api/errors.ts';
import type { FunctionDefinition } from '../../shared/function.ts';
import type { Config, Environment } from '../../shared/runtime/config.ts';
import { checkedConfig, type InstalledFunction, OBJECTS_KUBECONFIG } from '../kit/index.ts';
import type { Finding } from './check.ts';
import { podOf } from './site.ts';

/** Knative's, for a Service that sets none. */
const DEFAULT_TIMEOUT_SECONDS = 300;

/** The settings as the function would read them at start, or else why it would stop. */
export function judgeSettings(
  definition: FunctionDefinition,
  env: Environment,
  installed: InstalledFunction | undefined,
): { config?: Config; findings: Finding[] } {
  const mend = installed ? `Correct it on the Service ${installed.service.metadata.name}.` : 'Correct the variable.';
  let config: Config;
  try {
    config = checkedConfig(definition, env, installed);
  } catch (error) {
    return { findings: [{ problem: messageOf(error), mend }] };
  }

  const findings: Finding[] = [];
  const problem = definition.checkSetup?.({
    namespaces: config.namespaces,
    isElsewhere: ({ variable }) => (env[variable] ?? '') !== (env[OBJECTS_KUBECONFIG] ?? ''),
  });
  if (problem) findings.push({ problem, mend });
  const timeout = installed && (podOf(installed.service).timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS);
  const needed = (2 * config.deadlineMs) / 1000;
  if (timeout && timeout <= needed) {
    findings.push({
      problem: `timeoutSeconds is ${timeout}, but under ZEROLOOP_DEADLINE an event may take ${needed} s`,
      mend: `Raise the Service's timeoutSeconds above ${needed}, and the Trigger's delivery.timeout above that.`,
    });
  }
  return { config, findings };
}

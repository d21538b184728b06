import type { FunctionDefinition } from '../../shared/function.ts';
import {
  BROKER_SINK,
  containerOf,
  type InstallOptions,
  labelsOf,
  type Manifest,
  metadataOf,
  SHARED_NAME,
} from './manifest.ts';
import { podSettingsOf } from './pod-settings.ts';
import { answerTimeoutSeconds, deliveryOf, filtersOf } from './trigger.ts';

/** The same minutes for every function, and the ones that users' schedules favour, so that wake-ups are shared. */
const SWEEP_SCHEDULE = '*/30 * * * *';

/** The function's Service, and the Trigger and periodic sweep that wake it. */
export function servingOf(definition: FunctionDefinition, options: InstallOptions): Manifest[] {
  return [service(definition, options), trigger(definition, options), sweep(definition.name, options)];
}

function service(definition: FunctionDefinition, options: InstallOptions): Manifest {
  const { name } = definition;
  const { namespace, image, deadlineSeconds } = options;
  const { env, volumeMounts, volumes } = podSettingsOf(definition, options);
  return {
    apiVersion: 'serving.knative.dev/v1',
    kind: 'Service',
    metadata: { name, namespace, labels: { ...labelsOf(name), 'networking.knative.dev/visibility': 'cluster-local' } },
    spec: {
      template: {
        metadata: {
          labels: labelsOf(name),
          annotations: {
            'autoscaling.knative.dev/min-scale': '0',
            'autoscaling.knative.dev/max-scale': '3',
            'autoscaling.knative.dev/window': '20s',
          },
        },
        spec: {
          serviceAccountName: name,
          enableServiceLinks: false,
          containerConcurrency: 20,
          timeoutSeconds: answerTimeoutSeconds(deadlineSeconds),
          containers: [
            {
              name: 'function',
              ...containerOf(image, name),
              env,
              ...(volumes.length > 0 && { volumeMounts }),
              // With no period set, Knative polls a starting pod every 50 ms.
              readinessProbe: { httpGet: { path: '/health/readiness' } },
              livenessProbe: { httpGet: { path: '/health/liveness' }, timeoutSeconds: 5 },
            },
          ],
          ...(volumes.length > 0 && { volumes }),
        },
      },
    },
  };
}

function trigger(definition: FunctionDefinition, options: InstallOptions): Manifest {
  const { name } = definition;
  const { namespace, relayed, instance = name, deadlineSeconds } = options;
  return {
    apiVersion: 'eventing.knative.dev/v1',
    kind: 'Trigger',
    metadata: metadataOf(name, namespace, name),
    spec: {
      broker: SHARED_NAME,
      // Changes in this cluster mean nothing to a relayed function.
      filters: relayed ? [{ exact: { function: instance } }] : filtersOf(definition, instance),
      delivery: deliveryOf(deadlineSeconds),
      subscriber: { ref: { apiVersion: 'serving.knative.dev/v1', kind: 'Service', name } },
    },
  };
}

function sweep(name: string, { namespace, instance = name, sweepSchedule = SWEEP_SCHEDULE }: InstallOptions): Manifest {
  return {
    apiVersion: 'sources.knative.dev/v1',
    kind: 'PingSource',
    metadata: metadataOf(`${name}-sweep`, namespace, name),
    spec: {
      schedule: sweepSchedule,
      timezone: 'UTC',
      ceOverrides: { extensions: { function: instance } },
      sink: BROKER_SINK,
    },
  };
}

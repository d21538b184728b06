import { isRecord } from 'zeroloop';
import type { Manifest } from '../model.ts';

/** What a rule sees in the place of a Job that has expired, beside objects that are still there. */
export function asCompleted(job: Manifest): Manifest {
  const spec: Record<string, unknown> = { parallelism: 1, ...(isRecord(job.spec) && job.spec) };
  const succeeded = spec.completions ?? spec.parallelism;
  return {
    ...job,
    spec: { completions: succeeded, ...spec },
    status: { succeeded, conditions: [{ type: 'Complete', status: 'True' }] },
  };
}

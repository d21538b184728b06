import { messageOf } from '../../shared/api/errors.ts';

export interface Finding {
  problem: string;
  mend: string;
}

export interface Check {
  /** What is examined, such as `permissions`. */
  check: string;
  /** Absent for what all functions share. */
  function?: string;
  /** Resolves to what is wrong, and rejects if it cannot tell. */
  run(): Promise<Finding[]> | Finding[];
}

export interface Result extends Omit<Check, 'run'> {
  result: 'passed' | 'failed' | 'unchecked';
  findings: Finding[];
  /** Why it could not be made. */
  reason?: string;
}

export async function resultOf({ run, ...names }: Check): Promise<Result> {
  try {
    const findings = await run();
    return { ...names, result: findings.length > 0 ? 'failed' : 'passed', findings };
  } catch (error) {
    return { ...names, result: 'unchecked', findings: [], reason: messageOf(error) };
  }
}

/** The first few, and a count of the rest. */
export function some(names: string[], most = 3): string {
  return names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');
}

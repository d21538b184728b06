import { ApplicationError } from '../model.ts';
import { withValueAt } from './tree.ts';

/** Sets `reference` at a trait's `workloadRefPath`, such as `spec.targets[0].ref` or `spec.refs[example.com/app]`. */
export function withWorkloadRef(object: unknown, path: string, reference: object, where: string): unknown {
  const steps = [...path.matchAll(/\[([^\]]*)\]|[^.[\]]+/g)].map(([plain, bracketed]) =>
    bracketed && /^\d+$/.test(bracketed) ? Number(bracketed) : (bracketed ?? plain).replace(/^['"]|['"]$/g, ''),
  );
  const placed = withValueAt(object, steps, reference);
  if (!placed) throw new ApplicationError(`${where}: has no place for the definition's workloadRefPath, ${path}`);
  return placed;
}

import { ApplicationError } from '../model.ts';
import type { FieldPath } from './treatment.ts';

const NAME = String.raw`[^.[\]]+`;
const BRACKETED = String.raw`\[[^[\]]+\]`;

/** Reads `spec.containers[0].image` or `metadata.labels[example.com/tier]`. `where` is for the error. */
export function parseFieldPath(text: string, where: string): FieldPath {
  const isWellFormed = new RegExp(`^(${NAME}|${BRACKETED})(\\.${NAME}|${BRACKETED})*$`).test(text);
  const steps = (text.match(new RegExp(`${BRACKETED}|${NAME}`, 'g')) ?? []).map((step) =>
    step.replace(/^\[?['"]?|['"]?\]?$/g, ''),
  );
  if (isWellFormed && steps.every((step) => step !== '*' && step !== '' && step === step.trim())) return steps;
  throw new ApplicationError(
    `${where}: "${text}" is not a path such as spec.containers[0].image or metadata.labels[example.com/tier]`,
  );
}

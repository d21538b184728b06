import { closestMatch } from 'leven';
import { builtInFunctions, type FunctionSource } from './functions.ts';
import { UsageError } from './program.ts';

/** The function that a user named, or an error that suggests what they meant. */
export function findFunction(name: string): FunctionSource {
  const found = builtInFunctions.find(({ definition }) => definition.name === name);
  if (found) return found;
  const names = builtInFunctions.map(({ definition }) => definition.name);
  const typed = name.toLowerCase();
  const meant =
    closestMatch(typed, names, { maxDistance: 3 }) ?? names.find((known) => typed && known.startsWith(typed));
  const hint = meant ? `did you mean ${meant}?` : `choose one of ${names.join(', ')}`;
  throw new UsageError(`no function is named ${JSON.stringify(name)}; ${hint}`);
}

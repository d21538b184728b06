import { closestMatch } from 'leven';
import { UsageError } from './program.ts';

/** The one of `sources` that a user named, or an error that suggests what they meant. */
export function chooseFunction<T extends { definition: { name: string } }>(sources: T[], name: string): T {
  const found = sources.find(({ definition }) => definition.name === name);
  if (found) return found;
  const names = sources.map(({ definition }) => definition.name);
  const typed = name.toLowerCase();
  const meant =
    closestMatch(typed, names, { maxDistance: 3 }) ?? names.find((known) => typed && known.startsWith(typed));
  const hint = meant ? `did you mean ${meant}?` : `choose one of ${names.join(', ')}`;
  throw new UsageError(`no function is named ${JSON.stringify(name)}; ${hint}`);
}

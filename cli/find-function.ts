import { chooseFunction } from './choose-function.ts';
import { type FunctionSource, knownFunctions } from './functions.ts';

/** The function that a user named, or an error that suggests what they meant. */
export async function findFunction(name: string): Promise<FunctionSource> {
  return chooseFunction(await knownFunctions(), name);
}

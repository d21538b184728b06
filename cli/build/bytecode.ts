import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';

/**
 * V8's bytecode for a script, in base64, with every function in it compiled. The same version of Node then starts
 * without parsing it; any other rejects the bytecode and compiles the text.
 */
export function bytecodeOf(source: string, filename: string): string {
  let script: Script;
  setFlagsFromString('--no-lazy');
  try {
    script = new Script(source, { filename });
  } finally {
    // Before the bytecode is made: it is valid only under the flags that were in force then.
    setFlagsFromString('--lazy');
  }
  return script.createCachedData().toString('base64');
}

// dist/relay.js: `zeroloop relay` alone, for the image.
import { define } from '../commands/relay.ts';
import { runProgram } from '../program.ts';

void runProgram('relay', define);

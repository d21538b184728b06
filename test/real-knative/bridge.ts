// Holds a pod's network namespace open, and joins its loopback to Unix sockets. Its argument is a list of [from, to].
import { forward } from './forward.ts';

await Promise.all(JSON.parse(process.argv[2]).map(([from, to]) => forward(from, to)));
console.log('bridged');

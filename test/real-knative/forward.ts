import { once } from 'node:events';
import { connect, createServer } from 'node:net';

export const onLoopback = (port) => ({ host: '127.0.0.1', port });

/** Each end is `{ host, port }` or `{ path }`. */
export function forward(from, to) {
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ ...to, noDelay: true });
    near.on('error', () => far.destroy());
    far.on('error', () => near.destroy());
    near.pipe(far).pipe(near);
  });
  return once(server.listen(from), 'listening');
}

// The cluster's network. Knative's programs share fixed ports, so each pod has its own namespace with only loopback.
// Every Service name leads to one router, which notes what passes.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readlinkSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { eventually } from '../../cli/cluster/eventually.ts';
import { startChild } from '../../cli/cluster/index.ts';
import { forward, onLoopback } from './forward.ts';

export const hostOf = (name, namespace) => `${name}.${namespace}.svc.cluster.local`;

export function requireIsolation() {
  const outer = process.env.ZEROLOOP_TEST_OUTER_PID;
  const isApart = outer === String(process.ppid) && readlinkSync('/proc/self/ns/mnt') !== mountsOf(outer);
  if (!isApart || Object.keys(networkInterfaces()).join() !== 'lo') throw new Error('run `npm run check:knative`');
}

/** From a user namespace of our own, the parent's cannot be read. */
function mountsOf(pid) {
  try {
    return readlinkSync(`/proc/${pid}/ns/mnt`);
  } catch {
    return undefined;
  }
}

/** `routes` maps each host name to `{ pod, port }`. */
export async function startNetwork({ folder, server }, routes) {
  const hosts = ['localhost', ...Object.keys(routes)].map((host) => `127.0.0.1 ${host}\n`).join('');
  for (const [name, content] of Object.entries({ hosts, 'resolv.conf': 'nameserver 127.0.0.1\n' })) {
    writeFileSync(join(folder, name), content);
    execFileSync('mount', ['--bind', join(folder, name), `/etc/${name}`]);
  }
  const bridge = join(folder, 'bridge.mjs');
  const entryPoints = [fileURLToPath(new URL('bridge.ts', import.meta.url))];
  buildSync({ entryPoints, outfile: bridge, bundle: true, platform: 'node', format: 'esm' });

  const socket = (...name) => ({ path: join(folder, `${name.join('-')}.sock`) });
  const exits = [onLoopback(80), onLoopback(Number(new URL(server).port))];
  const children = [];
  const messages = [];
  const cannedAnswers = new Map();

  const router = createServer({ keepAliveTimeout: 0 }, async (incoming, response) => {
    const { method, url: path, headers } = incoming;
    const host = headers.host.replace(/:80$/, '');
    const message = { host, headers, at: Date.now(), body: await buffer(incoming) };
    messages.push(message);
    const canned = host.endsWith('.zeroloop.svc.cluster.local') && !host.includes('-kn-channel');
    const answer = canned && cannedAnswers.get(headers['ce-id']);
    if (answer) {
      cannedAnswers.delete(headers['ce-id']);
      return void response.writeHead(answer.status, answer.headers).end(answer.body);
    }
    const { pod, port } = routes[host];
    request({ socketPath: socket(pod, port).path, method, path, headers }, (answer) => {
      message.status = answer.statusCode;
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    })
      .on('error', () => response.destroy())
      .end(message.body);
  });
  await once(router.listen(onLoopback(80)), 'listening');
  await Promise.all(exits.map((exit) => forward(socket('exit', exit.port), exit)));

  function start(program, args, env) {
    const child = startChild(program, args, { env: { PATH: process.env.PATH, ...env } });
    children.push(child);
    return child;
  }

  return {
    /** Every request to a Service: `{ host, headers, body, at, status }`. */
    messages,
    /** The next delivery of this event to a function gets this answer instead. */
    answerOnce: (id, answer) => cannedAnswers.set(id, answer),
    /** The API server calls a webhook at its Service's address, which becomes one more of loopback's. */
    expose(clusterIP, pod) {
      execFileSync('ip', ['address', 'add', `${clusterIP}/32`, 'dev', 'lo']);
      return forward({ host: clusterIP, port: 443 }, socket(pod, 8443));
    },
    /** Gives a function that runs a program in the new pod. */
    async startPod(name, ports) {
      const links = [
        ...exits.map((exit) => [exit, socket('exit', exit.port)]),
        ...ports.map((port) => [socket(name, port), onLoopback(port)]),
      ];
      const up = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
      const holder = start('unshare', ['--net', ...up, process.execPath, bridge, JSON.stringify(links)]);
      await eventually(() => holder.hasSaid(/bridged/) || Promise.reject(holder.failure()));
      return (command, env) => start('nsenter', [`--net=/proc/${holder.pid}/ns/net`, ...command], env);
    },
    /** The status of a GET to a pod's port. */
    probe: (pod, port, path, headers) =>
      new Promise((resolve, reject) => {
        request({ socketPath: socket(pod, port).path, path, headers }, (answer) => resolve(answer.resume().statusCode))
          .on('error', reject)
          .end();
      }),
    stop: () => Promise.all(children.map((child) => child.stop('SIGKILL'))),
  };
}

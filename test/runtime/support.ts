import { fileURLToPath } from 'node:url';
import { refTo } from '../../shared/api/kind.ts';
import { alarmName, PingSource } from '../../shared/runtime/alarm-format.ts';
import { timestamp } from '../../shared/time/timestamp.ts';
import definition, { Timer } from './timer/index.ts';

export const timerFunction = { definition, entry: fileURLToPath(new URL('timer/index.ts', import.meta.url)) };
export const HOUR = 3_600_000;
export const inMs = (ms) => timestamp(new Date(Date.now() + ms));
export const verbsOf = (answer) => answer.body.writes.map(({ verb, kind }) => `${verb} ${kind}`);

let made = 0;

/** A Timer of its own for one test, and ways to look at it. */
export async function newTimer(cluster, spec = {}, metadata = {}) {
  const key = { name: metadata.name ?? `timer-${++made}`, namespace: metadata.namespace ?? 'default' };
  const alarmKey = { namespace: 'zeroloop', name: alarmName('timer', refTo(Timer, key)) };
  const read = () => cluster.api.get(Timer.unchecked, key);
  const alarm = () => cluster.api.get(PingSource, alarmKey);
  const create = (spec) => cluster.api.create(Timer, { metadata: { ...metadata, ...key }, spec });
  const patch = async (changes) => cluster.api.patch(Timer, await read(), changes);
  await create(spec);
  return {
    key,
    read,
    alarm,
    create,
    patch,
    alarmTime: async () => (await alarm())?.metadata.annotations['zeroloop.dev/wake-at'],
    delete: async () => cluster.api.delete(Timer, await read()),
    async vanish() {
      await cluster.api.delete(Timer, await patch({ metadata: { finalizers: null } }));
    },
  };
}

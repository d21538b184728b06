// Knative's programs listen on all interfaces, so the whole check runs in a network namespace that has only loopback.
// Its mount namespace lets it have an /etc/hosts of its own.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { PROGRAMS, QUEUE_PROXY, SETTINGS } from './programs.ts';

const absent = Object.values(SETTINGS).filter(({ path }) => !existsSync(path));
for (const { variable, what } of absent) console.error(`Nothing was checked: set ${variable} to the path of ${what}.`);
if (absent.length > 0) process.exit(2);

const lacking = [...Object.values(PROGRAMS), QUEUE_PROXY].filter((name) => !existsSync(join(SETTINGS.bin.path, name)));
if (lacking.length > 0) {
  console.error(`Nothing was checked: ${SETTINGS.bin.variable} lacks ${lacking.join(', ')}.`);
  process.exit(2);
}

const isolation = ['--net', '--mount', ...(process.getuid?.() === 0 ? [] : ['--map-root-user'])];
const program = [process.execPath, '--import', 'tsx', fileURLToPath(new URL('check.ts', import.meta.url))];
const { status, error } = spawnSync(
  'unshare',
  [...isolation, 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...program],
  { stdio: 'inherit', env: { ...process.env, ZEROLOOP_TEST_OUTER_PID: String(process.pid) } },
);
if (error) console.error(`Nothing was checked: it needs Linux, with unshare, nsenter and ip. ${error.message}`);
process.exit(status ?? 2);

// Upstream's examples name outside URLs, so the whole comparison runs in a network namespace that has only loopback.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const NEEDED = {
  ZEROLOOP_TEST_GO_VELA: "KubeVela's controller, vela-core",
  ZEROLOOP_TEST_VELA_SOURCE: 'the checkout of KubeVela that it was built from',
};

const absent = Object.entries(NEEDED).filter(([name]) => !existsSync(process.env[name] ?? ''));
for (const [name, what] of absent) console.error(`Nothing was compared: set ${name} to the path of ${what}.`);
if (absent.length > 0) process.exit(2);

const isolation = ['--net', ...(process.getuid?.() === 0 ? [] : ['--map-root-user'])];
const program = [process.execPath, '--import', 'tsx', fileURLToPath(new URL('compare.ts', import.meta.url))];
const { status, error } = spawnSync(
  'unshare',
  [...isolation, 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...program, ...process.argv.slice(2)],
  { stdio: 'inherit' },
);
if (error) console.error(`Nothing was compared: it needs Linux, with unshare and ip. ${error.message}`);
process.exit(status ?? 2);

import { readFileSync } from 'node:fs';

export function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(Math.floor(values.length * share), values.length - 1)] ?? Number.NaN;
}

export function median(values: number[]): number {
  return quantile(values, 0.5);
}

export function printTable(head: string[], rows: (string | number)[][]): void {
  const text = (cell: string | number): string => (typeof cell === 'number' ? cell.toLocaleString('en-US') : cell);
  console.log(`| ${head.join(' | ')} |\n|${'---|'.repeat(head.length)}`);
  for (const row of rows) console.log(`| ${row.map(text).join(' | ')} |`);
  console.log();
}

/** The texts whose condition does not hold. A comparison with NaN does not. */
export function missesOf(targets: Record<string, boolean>): string[] {
  return Object.keys(targets).filter((miss) => !targets[miss]);
}

/** `count`, shrunk by BENCH_SCALE for a quick try. Load can only be made smaller. */
export function scaled(count: number): number {
  const scale = Number(process.env.BENCH_SCALE ?? 1);
  if (!(scale > 0 && scale <= 1)) throw new Error('BENCH_SCALE must be a number above 0 and at most 1');
  return Math.ceil(count * scale);
}

export function rounds(): number {
  const count = Number(process.env.BENCH_ROUNDS ?? 15);
  if (!(count >= 1)) throw new Error('BENCH_ROUNDS must be a number, at least 1');
  return count;
}

/** Resident memory in MiB, now and at its highest. */
export function memoryOf(pid: number | undefined): { now: number; peak: number } {
  if (process.platform !== 'linux') throw new Error('this measure reads memory from /proc, so it needs Linux');
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const mib = (field: string): number => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) / 1024;
  return { now: mib('VmRSS'), peak: mib('VmHWM') };
}

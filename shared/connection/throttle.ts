const MAX_RETRIES = 10;
const MAX_TOTAL_WAIT_MS = 30_000;
const DEFAULT_WAIT_MS = 1000;

/** How long to wait after a 429, given the waits so far; undefined when it is time to give the caller the 429. */
export function throttleDelay(retryAfter: string | undefined, earlier: number[], now: number): number | undefined {
  const delay = requestedDelay(retryAfter ?? '', now);
  const total = earlier.reduce((sum, each) => sum + each, delay);
  return earlier.length < MAX_RETRIES && total <= MAX_TOTAL_WAIT_MS ? delay : undefined;
}

function requestedDelay(retryAfter: string, now: number): number {
  if (/^\d+$/.test(retryAfter)) return Number(retryAfter) * 1000;
  const date = retryAfter.endsWith('GMT') ? Date.parse(retryAfter) : Number.NaN;
  return date > now ? date - now : DEFAULT_WAIT_MS;
}

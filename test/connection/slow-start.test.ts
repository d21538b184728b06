import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { slowStart } from '../../shared/connection/slow-start.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** The most calls that were under way together, when each takes that long. */
async function widthOf(paced, durations: number[]) {
  let [running, most] = [0, 0];
  const call = async (ms) => {
    most = Math.max(most, ++running);
    await new Promise((resolve) => setTimeout(resolve, ms));
    running--;
  };
  await Promise.all([...durations.map((ms) => paced(() => call(ms))), vi.runAllTimersAsync()]);
  return most;
}

test('quick calls share one socket at first, even after a failure, and later run side by side', async () => {
  const paced = slowStart();
  await expect(paced(() => Promise.reject(new Error('refused')))).rejects.toThrow('refused');
  for (let round = 0; round < 7; round++) expect(await widthOf(paced, [2, 2, 2, 2])).toBe(1);
  await widthOf(paced, [2, 2, 2, 2]);
  expect(await widthOf(paced, [2, 2, 2, 2])).toBe(4);
});

test('a call that hangs holds up no other, and the sockets that it caused are used again', async () => {
  const paced = slowStart();
  void paced(() => new Promise(() => {}));
  expect(await widthOf(paced, [2, 2, 2])).toBe(3);
  expect(await widthOf(paced, [2, 2, 2])).toBe(3);
});

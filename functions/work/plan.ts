import type { Item } from './items.ts';
import type { Work } from './kinds.ts';
import { currentEntries, isPending, workApplied } from './status.ts';
import { batchesOf, inBatches, waveOf } from './waves.ts';

/**
 * The order of one pass: the waves, but such that a Work too large for one run is still covered by several.
 * `chance` is a random number from 0 up to 1.
 */
export function planBatches(work: Work, items: Item[], chance: number): Item[][] {
  const inWaves = (some: Item[]): Item[][] => batchesOf(some, ({ id }) => id);
  const entries = currentEntries(work);
  const wasReached = ({ index }: Item): boolean => !isPending(entries.get(index));
  if (!items.every(wasReached)) {
    return [...inWaves(items.filter((item) => !wasReached(item))), ...inWaves(items.filter(wasReached))];
  }
  if (workApplied(work)?.status !== 'True') return inWaves(items);

  // Only drift is left to find, so batches may span waves. The first wave stays apart, as the others may need its kinds.
  const first = inWaves(items.filter(({ id }) => waveOf(id) === 0));
  const rest = inBatches(inWaves(items.filter(({ id }) => waveOf(id) > 0)).flat());
  // A pass that writes nothing cannot record how far it came, so each starts elsewhere.
  const start = Math.floor(chance * rest.length);
  return [...first, ...rest.slice(start), ...rest.slice(0, start)];
}

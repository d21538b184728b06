// Keeps each case's snapshots in a file, to read and to save running KubeVela's controller again.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export function openCache({ cache }, { name, cases }) {
  const fileOf = (side, id) => join(cache, name, side, `${id.replace(/[^\w.#-]/g, '_')}.json`);
  return {
    save(side, played) {
      if (!cache) return played;
      mkdirSync(join(cache, name, side), { recursive: true });
      for (const { id } of cases) {
        const { stages, left, switched, last } = played;
        const own = {
          stages: stages.map((all) => all[id]),
          left: left?.[id],
          switched: switched?.[id],
          last: last?.[id],
        };
        writeFileSync(fileOf(side, id), JSON.stringify(own, null, 1));
      }
      return played;
    },
    /** Only the stages: what followed the switch depended on the function as it then was. */
    load(side) {
      if (!cache || !cases.every(({ id }) => existsSync(fileOf(side, id)))) return undefined;
      const stages = [];
      for (const { id, stages: wanted } of cases) {
        const kept = JSON.parse(readFileSync(fileOf(side, id), 'utf8')).stages;
        if (kept.length < wanted.length) return undefined;
        for (const [at, result] of kept.entries()) stages[at] = { ...stages[at], [id]: result };
      }
      return { stages };
    },
  };
}

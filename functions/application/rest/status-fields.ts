import { parseTemplate } from '../cue/template.ts';
import { specOf, templateOf } from '../definitions/index.ts';
import { readDefinition } from '../health/definition.ts';
import type { Definitions } from '../model.ts';

/**
 * The fields of a live object's `status` that rendering or judging with these definitions can see, or `undefined` for all.
 * Others, such as a CronJob's last run, move without the Application's status, and so would outdate a note for good.
 */
export function statusFieldsSeenBy({ components, traits, policies }: Definitions): string[] | undefined {
  const judged = [...components.values(), ...traits.values()].map(readDefinition);
  if (judged.some(({ isTerraform }) => isTerraform)) return undefined;
  const sources = [
    ...judged.flatMap(({ status }) => Object.values(status)),
    ...[components, traits, policies].flatMap((group) => [...group.values()].map((one) => templateOf(specOf(one)))),
  ];
  const fields = new Set<string>();
  for (const [first, ...rest] of sources.flatMap((source) => parseTemplate(source ?? '').contextPaths)) {
    if (first !== undefined && first !== 'output' && first !== 'outputs') continue;
    const [part, field] = rest.slice(first === 'outputs' ? 1 : 0);
    if (part === undefined || (part === 'status' && field === undefined)) return undefined;
    if (part === 'status' && field !== undefined) fields.add(field);
  }
  return [...fields].sort();
}

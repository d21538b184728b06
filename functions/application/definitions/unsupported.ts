import type { KubeObject } from 'zeroloop';
import { unsupportedIn as unsupportedInTemplate } from '../cue/index.ts';
import { WorkloadDefinition } from './kinds.ts';
import { specOf, templateOf } from './spec.ts';

/** Each thing that the definition needs and we lack, as a phrase for `Unsupported.what`. */
export function unsupportedIn(definition: KubeObject): string[] {
  if (definition.kind === WorkloadDefinition.kind) return [`${definition.metadata.name} (a WorkloadDefinition)`];
  const spec = specOf(definition);
  const template = templateOf(spec);
  const known = definition.kind === 'ComponentDefinition' ? ['cue', 'terraform'] : ['cue'];
  return [
    ...Object.keys(spec.schematic ?? {})
      .filter((schematic) => !known.includes(schematic))
      .map((schematic) => `a ${schematic} schematic`),
    ...(definition.kind === 'PolicyDefinition' && spec.scope ? [`scope ${spec.scope}`] : []),
    ...(template === undefined ? [] : unsupportedInTemplate(template)),
  ].map((feature) => `${definition.metadata.name} (${feature})`);
}

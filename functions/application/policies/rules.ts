// Rules, and the selectors with which they choose objects.
import * as z from 'zod/mini';
import { shownType } from '../model.ts';
import { parseProperties } from '../properties.ts';
import type { PolicyEffects, PolicyType } from './policy.ts';
import type { Subject, Treatment } from './treatment.ts';

export type Selector = Partial<Record<keyof typeof CRITERIA, string[] | null | undefined>>;

const label =
  (key: string) =>
  ({ metadata }: Subject): string | undefined =>
    metadata.labels?.[key];

const CRITERIA = {
  componentNames: label('app.oam.dev/component'),
  componentTypes: label('workload.oam.dev/type'),
  oamTypes: label('app.oam.dev/resourceType'),
  traitTypes: label('trait.oam.dev/type'),
  resourceTypes: ({ kind }: Subject): string => kind,
  resourceNames: ({ metadata }: Subject): string => metadata.name,
};

export function selectorSchema(): z.ZodMiniType<Selector> {
  const names = z.nullish(z.array(z.string()));
  return z.strictObject({
    componentNames: names,
    componentTypes: names,
    oamTypes: z.nullish(z.array(z.enum(['WORKLOAD', 'COMPONENT', 'TRAIT']))),
    traitTypes: names,
    resourceTypes: names,
    resourceNames: names,
  });
}

/** Go programs write `""` for a choice that was not made. */
export function choiceOf<const T extends string>(...values: T[]): z.ZodMiniType<T | '' | null | undefined> {
  return z.nullish(z.enum([...values, '']));
}

/** Every list that is given must match, and there must be one. */
export function selects(selector: Selector | null | undefined, subject: Subject): boolean {
  const verdicts = Object.entries(CRITERIA).flatMap(([criterion, read]) => {
    const wanted = (selector?.[criterion as keyof Selector] ?? []).map((value) => asLabelled(criterion, value));
    const value = read(subject);
    return wanted.length > 0 ? [Boolean(value && wanted.includes(value))] : [];
  });
  return verdicts.length > 0 && verdicts.every(Boolean);
}

function asLabelled(criterion: string, value: string): string {
  // KubeVela's definitions offer COMPONENT for what its label calls WORKLOAD.
  if (criterion === 'oamTypes') return value === 'COMPONENT' ? 'WORKLOAD' : value;
  return criterion === 'componentTypes' || criterion === 'traitTypes' ? shownType(value) : value;
}

/** The `parse` of a policy whose rules only select. */
export function treatingSelected(treatment: Treatment): PolicyType['parse'] {
  return (properties, path): PolicyEffects => {
    const schema = z.strictObject({ rules: z.nullish(z.array(z.strictObject({ selector: selectorSchema() }))) });
    const { rules } = parseProperties(schema, properties, path);
    return { treat: (subject) => (rules?.some(({ selector }) => selects(selector, subject)) ? treatment : undefined) };
  };
}

// While an Application's publishVersion is that of its latest revision, the revision's spec is in force.
import { defineKind, type Kind, type KubeObject } from 'zeroloop';
import * as z from 'zod/mini';
import { type App, Application } from './kinds.ts';
import { ApplicationError } from './model.ts';
import { publishedVersionOf } from './tracking/ownership.ts';
import type { ReadLatest } from './tracking/revisions.ts';
import type { Snapshot } from './tracking/snapshot.ts';

const AppSchema = Application.schema as z.ZodMiniType;

/** The runtime does not judge the spec of a published Application, as that may not be the one in force. */
export const ApplicationInForce = defineKind({
  ...Application,
  schema: z.pipe(
    z.transform((app: KubeObject): unknown => (publishedVersionOf(app) ? { spec: { components: [] } } : app)),
    AppSchema,
  ),
}) as Kind<App>;

export async function publishedSnapshot(app: KubeObject, readLatest: ReadLatest): Promise<Snapshot | undefined> {
  const version = publishedVersionOf(app);
  const latest = version ? await readLatest() : undefined;
  return latest && publishedVersionOf(latest.object) === version ? latest.snapshot : undefined;
}

/** Checks an Application's spec. The part of it at `part` is called `shownAs` in the error. */
export function requireWellFormed(spec: unknown, part = 'spec', shownAs = part): void {
  const problems = z.safeParse(AppSchema, { spec }).error?.issues.map((issue) => {
    const path = issue.path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`)).join('');
    const complaint = issue.code === 'invalid_type' ? `expected ${issue.expected}` : 'is not valid';
    return `${shownAs}${path.slice(part.length + 1)}: ${complaint.replace('record', 'object')}`;
  });
  if (problems) throw new ApplicationError(problems.join('; '));
}

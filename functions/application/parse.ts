import type { Context } from 'zeroloop';
import { resolveDefinitions } from './definitions/index.ts';
import type { App } from './kinds.ts';
import { ApplicationError, type Definitions } from './model.ts';
import { parsePolicies } from './policies/index.ts';
import { isUnsupportedType, refusalMessage, typesUsed, unsupportedInSpec, unsupportedTypes } from './refusal.ts';
import { sourceOf } from './source.ts';
import { frozenDefinitions } from './tracking/revisions.ts';
import { planWorkflow } from './workflow/plan.ts';
import type { Blueprint, Workflow } from './workflow/step.ts';

export class Refusal extends ApplicationError {}

export interface Parsed extends Blueprint {
  workflow: Workflow;
}

/**
 * Checks all that can be known without rendering, and writes nothing. A `Refusal` comes before any other
 * `ApplicationError`, since what we lack can make a good Application look wrong.
 */
export async function parse(app: App, context: Context): Promise<Parsed> {
  const mistakes: ApplicationError[] = [];
  async function attempt<T>(work: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof ApplicationError)) throw error;
      mistakes.push(error);
      return undefined;
    }
  }

  const source = sourceOf(app);
  const policies = await attempt(() => parsePolicies(source.policies));
  const uses = typesUsed(source, policies);
  const wanted = (group: keyof Definitions): string[] =>
    uses.filter((use) => use.of === group && !isUnsupportedType(use)).map(({ type }) => type);
  const definitions = await attempt(() =>
    resolveDefinitions(
      app,
      { components: wanted('components'), traits: wanted('traits'), policies: wanted('policies') },
      context,
      () => frozenDefinitions(app, context),
    ),
  );

  const unsupported = [...unsupportedInSpec(source), ...unsupportedTypes(uses, definitions)];
  if (unsupported.length > 0) throw new Refusal(refusalMessage(unsupported));
  if (!policies || !definitions) throw new ApplicationError(mistakes.map(({ message }) => message).join('; '));
  const blueprint = { app: source.app, given: source.workflow, policies, definitions };
  return { ...blueprint, workflow: planWorkflow(blueprint) };
}

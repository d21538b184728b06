// The Workflow and Policy objects that an Application names.
import type { Context, Kind, NewObject } from 'zeroloop';
import type { App, Policy } from '../kinds.ts';
import { ApplicationError } from '../model.ts';
import type { NamedPolicy } from '../policies/index.ts';
import { requireWellFormed } from '../published.ts';
import { type GivenWorkflow, policiesByReference, type Source } from '../source.ts';
import { copyOf, type References } from '../tracking/snapshot.ts';
import { PolicyObject, WorkflowObject } from './kinds.ts';
import { readIfServed, Unavailable } from './reading.ts';

export interface Named {
  source: Source;
  references: References;
  /** The policies that are nowhere. The rest of the source can still be searched for what we lack. */
  mistakes: Error[];
}

/** Takes the objects from `frozen`, if it has them. */
export async function readNamed(given: Source, frozen: References | undefined, { api }: Context): Promise<Named> {
  const { app } = given;
  const { namespace } = app.metadata;
  async function read(kind: Kind, name: string, fields: string[]): Promise<NewObject | undefined> {
    const object = await readIfServed(api, kind, { name, namespace });
    return object && copyOf(object, fields);
  }

  const references: References = {};
  let { workflow } = given;
  const ref = app.spec.workflow?.ref;
  if (ref) {
    if (workflow?.steps?.length) throw new ApplicationError('spec.workflow: give either ref or steps');
    const object = frozen?.workflow ?? (await read(WorkflowObject, ref, ['mode', 'steps']));
    if (!object) throw new Unavailable(`spec.workflow.ref: no Workflow "${ref}" in namespace ${namespace}`);
    references.workflow = object;
    workflow = workflowIn(object, ref, app);
  }

  const policies = [...given.policies];
  const mistakes: Error[] = [];
  for (const [name, path] of policiesByReference({ ...given, workflow })) {
    const key = `${namespace}/${name}`;
    const object = frozen?.policies?.[key] ?? (await read(PolicyObject, name, ['type', 'properties']));
    if (object) {
      references.policies = { ...references.policies, [key]: object };
      policies.push(policyIn(object, name));
    } else {
      mistakes.push(
        new Unavailable(`${path}: "${name}" is neither in spec.policies nor a Policy in namespace ${namespace}`),
      );
    }
  }
  return { source: { app, policies, workflow }, references, mistakes };
}

function workflowIn({ mode, steps }: NewObject, name: string, app: App): GivenWorkflow {
  const path = `Workflow[${name}]`;
  const own = { mode: mode ?? undefined, steps: steps ?? undefined } as Omit<GivenWorkflow, 'path'>;
  requireWellFormed({ components: [], workflow: own }, 'spec.workflow', path);
  return { path, steps: own.steps, mode: app.spec.workflow?.mode ?? own.mode };
}

function policyIn({ type, properties }: NewObject, name: string): NamedPolicy {
  const path = `Policy[${name}]`;
  const policy = { type, properties } as Policy;
  requireWellFormed({ components: [], policies: [policy] }, 'spec.policies[0]', path);
  return { ...policy, name, path };
}

import { defineKind, type Setting } from 'zeroloop';
import * as z from 'zod/mini';

const GROUP = { apiVersion: 'core.oam.dev/v1beta1', namespaced: true };

export const ComponentDefinition = defineKind({
  ...GROUP,
  kind: 'ComponentDefinition',
  plural: 'componentdefinitions',
});
export const TraitDefinition = defineKind({ ...GROUP, kind: 'TraitDefinition', plural: 'traitdefinitions' });
export const PolicyDefinition = defineKind({ ...GROUP, kind: 'PolicyDefinition', plural: 'policydefinitions' });
export const DefinitionRevision = defineKind({ ...GROUP, kind: 'DefinitionRevision', plural: 'definitionrevisions' });
export const WorkloadDefinition = defineKind({ ...GROUP, kind: 'WorkloadDefinition', plural: 'workloaddefinitions' });
export const WorkflowStepDefinition = defineKind({
  ...GROUP,
  kind: 'WorkflowStepDefinition',
  plural: 'workflowstepdefinitions',
});

export const DEFINITION_KINDS = {
  components: ComponentDefinition,
  traits: TraitDefinition,
  policies: PolicyDefinition,
};

/** Holds the definitions that every namespace may use, and the registered clusters. */
export const systemNamespace: Setting<string> = {
  variable: 'ZEROLOOP_APPLICATION_SYSTEM_NAMESPACE',
  schema: z._default(
    z.string().check(z.regex(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, 'must be the name of a namespace')),
    'vela-system',
  ),
};

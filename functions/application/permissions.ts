// The function's fixed rights. Those on the kinds that users deploy come from its workloads role.
import type { FunctionDefinition } from 'zeroloop';
import { Secret } from './clusters/registry.ts';
import {
  DEFINITION_KINDS,
  DefinitionRevision,
  systemNamespace,
  WorkflowStepDefinition,
  WorkloadDefinition,
} from './definitions/kinds.ts';
import { Application, ApplicationRevision, ConfigMap, ResourceTracker } from './kinds.ts';
import { ManagedCluster, PolicyObject, WorkflowObject } from './references/kinds.ts';

type Permissions = NonNullable<FunctionDefinition['permissions']>;

export const permissions: Permissions = [
  { kind: Application, subresource: 'status', verbs: ['patch'] },
  ...Object.values(DEFINITION_KINDS).flatMap(
    (kind): Permissions => [
      { kind, verbs: ['get', 'list'] },
      { kind, subresource: 'status', verbs: ['patch'] },
    ],
  ),
  { kind: DefinitionRevision, verbs: ['get', 'list', 'create'], optional: true },
  { kind: WorkloadDefinition, verbs: ['get'], optional: true },
  { kind: WorkflowStepDefinition, verbs: ['get'], optional: true },
  { kind: WorkflowObject, verbs: ['get'], optional: true },
  { kind: PolicyObject, verbs: ['get'], optional: true },
  { kind: ManagedCluster, verbs: ['list'], optional: true },
  { kind: ResourceTracker, verbs: ['get', 'list', 'create', 'patch', 'delete'] },
  { kind: ApplicationRevision, verbs: ['get', 'list', 'create', 'delete'] },
  { kind: ApplicationRevision, subresource: 'status', verbs: ['patch'] },
  { kind: Secret, verbs: ['get', 'list'], namespace: systemNamespace },
  // A workflow's values.
  { kind: ConfigMap, verbs: ['get', 'create', 'patch'] },
];

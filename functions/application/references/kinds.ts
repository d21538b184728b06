import { defineKind, type Setting } from 'zeroloop';
import * as z from 'zod/mini';

// None of these is watched: on a cluster without their API version, the source would stop for every function.
const GROUP = { apiVersion: 'core.oam.dev/v1alpha1', namespaced: true };
export const WorkflowObject = defineKind({ ...GROUP, kind: 'Workflow', plural: 'workflows' });
export const PolicyObject = defineKind({ ...GROUP, kind: 'Policy', plural: 'policies' });
export const ManagedCluster = defineKind({
  apiVersion: 'cluster.open-cluster-management.io/v1',
  kind: 'ManagedCluster',
  plural: 'managedclusters',
  namespaced: false,
});

/** How far a `ref-objects` component may reach. */
export const refObjectsScope: Setting<'global' | 'cluster' | 'namespace'> = {
  variable: 'ZEROLOOP_APPLICATION_REF_OBJECTS_SCOPE',
  schema: z._default(z.enum(['global', 'cluster', 'namespace']), 'global'),
};

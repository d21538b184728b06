import { defineKind, type FunctionDefinition } from 'zeroloop';

export const ConfigMap = defineKind({ apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true });

export const workflowPermissions: NonNullable<FunctionDefinition['permissions']> = [
  { kind: ConfigMap, verbs: ['get', 'create', 'patch'] },
];

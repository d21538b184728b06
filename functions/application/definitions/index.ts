export {
  ComponentDefinition,
  definitionPermissions,
  PolicyDefinition,
  systemNamespace,
  TraitDefinition,
} from './kinds.ts';
export { resolveDefinitions, type Wanted } from './lookup.ts';
export { type DefinitionSpec, specOf, type Terraform, templateOf } from './spec.ts';
export { unsupportedIn } from './unsupported.ts';

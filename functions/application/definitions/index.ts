export {
  ComponentDefinition,
  DEFINITION_KINDS,
  PolicyDefinition,
  systemNamespace,
  TraitDefinition,
} from './kinds.ts';
export { resolveDefinitions, type Wanted } from './lookup.ts';
export { baseOf, isAutoUpdated, isPinned, isRefObjects } from './names.ts';
export { type DefinitionSpec, specOf, type Terraform, templateOf } from './spec.ts';
export { unsupportedIn } from './unsupported.ts';

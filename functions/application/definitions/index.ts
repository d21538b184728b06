export {
  ComponentDefinition,
  definitionPermissions,
  PolicyDefinition,
  systemNamespace,
  TraitDefinition,
} from './kinds.ts';
export { resolveDefinitions, type Wanted } from './lookup.ts';
export { type DefinitionSpec, specOf, templateOf } from './spec.ts';
export { unsupportedIn } from './unsupported.ts';

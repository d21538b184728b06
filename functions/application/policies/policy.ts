import type { Component } from '../kinds.ts';
import type { Clusters, Unsupported } from '../model.ts';
import type { Collection, Subject, Treatment } from './treatment.ts';

export interface Placement {
  cluster: string;
  namespace?: string | undefined;
}

/** A field that names a definition. */
export interface TypeUse {
  of: 'components' | 'traits' | 'policies';
  type: string;
  path: string;
}

/** What a built-in policy does. Each has only the parts that concern it. */
export interface PolicyEffects {
  /** The definitions that it names. */
  uses?: TypeUse[];
  /** Where a `deploy` step delivers. */
  place?(clusters: Clusters): Promise<Placement[]>;
  /** What a `deploy` step delivers. */
  reshape?(components: Component[]): Component[];
  /** The components that `reshape` may add. */
  adds?: string[];
  /** The replica keys of each component that a `deploy` step delivers in copies, by its name. */
  replicate?(components: Component[]): Map<string, string[]>;
  /** How an object is applied and removed. */
  treat?(subject: Subject): Treatment | undefined;
  collection?: Collection;
}

/** A built-in policy. To add one, write its file and list it in index.ts. */
export interface PolicyType {
  /** Set if it says how objects are treated. A deletion that ignored one that `protects` could destroy something. */
  objects?: 'treats' | 'protects';
  /** Is given unchecked properties. */
  unsupported?(properties: Record<string, unknown>, path: string): Unsupported[];
  /** Throws `ApplicationError` for properties that are wrong. `peers` are the unchecked ones of each policy of this type. */
  parse(properties: unknown, path: string, peers: Record<string, unknown>[]): PolicyEffects;
}

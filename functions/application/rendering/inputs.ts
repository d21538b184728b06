import type { KubeObject } from 'zeroloop';
import type { Cue } from '../cue/index.ts';
import type { App } from '../kinds.ts';
import { ApplicationError, type Clusters, type Definitions, type Manifest, type Revision } from '../model.ts';

/** What tells one unnamed extra object from another. */
export interface ExtraIdentity {
  cluster: string;
  apiVersion: string;
  kind: string;
  component: string;
  /** Its label `trait.oam.dev/type`. */
  trait: string;
  /** Its label `trait.oam.dev/resource`. */
  key: string;
  replicaKey?: string | undefined;
  /** As its template gave it. */
  manifest: Manifest;
}

export interface RenderInputs {
  app: App;
  revision: Revision;
  definitions: Definitions;
  clusters: Pick<Clusters, 'version' | 'isNamespaced' | 'live'>;
  cue: Cue;
  /** The name under which such an object is already deployed, perhaps by KubeVela's own controller. */
  trackedName(extra: ExtraIdentity): string | undefined;
}

export function namespaceOf(app: App): string {
  return app.metadata.namespace ?? 'default';
}

export function definitionFor(definitions: Map<string, KubeObject>, type: string, label: string): KubeObject {
  const definition = definitions.get(type);
  if (!definition) throw new ApplicationError(`${label}: type: there is no definition "${type}"`);
  return definition;
}

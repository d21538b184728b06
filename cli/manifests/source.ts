import type { KindNames } from '../../shared/api/kind.ts';
import type { FunctionDefinition } from '../../shared/function.ts';
import { kindsToWatch } from '../../shared/source/kinds.ts';
import { BROKER_SINK, type Manifest, metadataOf, SHARED_NAME } from './manifest.ts';
import { SOURCE_ACCOUNT } from './rbac.ts';

/** An entry of an ApiServerSource's `spec.resources`. */
export interface SourceResource {
  apiVersion: string;
  kind: string;
  selector?: { matchExpressions: [{ key: string; operator: 'Exists' }] };
}

export function apiServerSource(resources: SourceResource[], namespace: string): Manifest {
  return {
    apiVersion: 'sources.knative.dev/v1',
    kind: 'ApiServerSource',
    metadata: metadataOf(SHARED_NAME, namespace),
    // Reference events hold no object contents, and the empty selector means every namespace.
    spec: {
      mode: 'Reference',
      namespaceSelector: {},
      serviceAccountName: SOURCE_ACCOUNT,
      resources,
      sink: BROKER_SINK,
    },
  };
}

export function resourcesOf(definitions: FunctionDefinition[]): SourceResource[] {
  return kindsToWatch(definitions).map(({ kind, labelSelector: key }): SourceResource => {
    checkPlural(kind);
    return {
      apiVersion: kind.apiVersion,
      kind: kind.kind,
      ...(key && { selector: { matchExpressions: [{ key, operator: 'Exists' }] } }),
    };
  });
}

/** The source is told only the kind, and where it guesses the plural wrongly it watches nothing. */
function checkPlural({ kind, plural }: KindNames): void {
  const guess = guessPlural(kind.toLowerCase());
  if (guess !== plural) {
    throw new Error(`an ApiServerSource cannot watch ${kind}: it would look for "${guess}" instead of "${plural}"`);
  }
}

function guessPlural(singular: string): string {
  if (singular.endsWith('endpoints')) return singular;
  if (singular.endsWith('y')) return `${singular.slice(0, -1)}ies`;
  return singular.endsWith('s') ? `${singular}es` : `${singular}s`;
}

import { closestMatch } from 'leven';
import { groupOf, type KindNames, type ObjectRef, refTo } from '../../shared/api/kind.ts';
import { isPossibleName } from '../../shared/api/names.ts';
import { findEndpoint } from '../../shared/connection/kubeconfig.ts';
import { type FunctionSource, knownFunctions } from '../functions.ts';
import { UsageError } from '../program.ts';
import { type Flags, kubeconfigFlag, OBJECTS_KUBECONFIG } from './flags.ts';
import { asUsage, checkNamespace } from './home.ts';

export interface Target {
  source: FunctionSource;
  ref: ObjectRef;
}

/** Reads `kind/name` as kubectl does. Calls no server. */
export async function resolveTarget(text: string, flags: Flags): Promise<Target> {
  const [kind, name, ...rest] = text.split('/');
  if (!kind || !name || rest.length > 0) {
    throw new UsageError(`${JSON.stringify(text)} is not kind/name; a namespace goes after -n`);
  }
  const source = functionForKind(kind, await knownFunctions());
  const own = source.definition.for;
  if (!isPossibleName(own, name)) throw new UsageError(`no ${own.kind} can be named ${JSON.stringify(name)}`);
  return { source, ref: refTo(own, { name, namespace: own.namespaced ? namespaceOf(flags) : undefined }) };
}

/** `-n`, or the namespace of the context that leads to the objects, or `default`. */
export function namespaceOf(flags: Flags): string {
  if (flags.namespace !== undefined) {
    checkNamespace('--namespace', flags.namespace);
    return flags.namespace;
  }
  const kubeconfig = kubeconfigFlag(flags, OBJECTS_KUBECONFIG);
  if (kubeconfig || flags.kubeconfig || flags.context) {
    return asUsage(() => findEndpoint(kubeconfig ? { kubeconfig } : flags)).namespace ?? 'default';
  }
  try {
    return findEndpoint({}).namespace ?? 'default';
  } catch {
    // Posting to a URL needs no kubeconfig.
    return 'default';
  }
}

/** By kind or plural, with or without the group, in any case. A function's name chooses between two of one kind. */
export function functionForKind(typed: string, known: FunctionSource[]): FunctionSource {
  const wanted = typed.toLowerCase();
  const matches = known.filter(({ definition }) => spellingsOf(definition.for).includes(wanted));
  const named = (matches.length > 0 ? matches : known).find(({ definition }) => definition.name === wanted);
  const chosen = matches.length === 1 ? matches[0] : named;
  if (chosen) return chosen;
  if (matches.length > 1) {
    const names = matches.map(({ definition }) => `${definition.name}/<name>`).join(' or ');
    throw new UsageError(`more than one function reconciles ${typed}; write ${names}`);
  }
  const spellings = known.flatMap(({ definition }) => spellingsOf(definition.for));
  const meant =
    closestMatch(wanted, spellings, { maxDistance: Math.min(3, Math.floor(wanted.length / 2)) }) ??
    spellings.find((spelling) => spelling.includes(wanted.split('.')[0] || wanted));
  const kinds = known.map(({ definition }) => definition.for.kind.toLowerCase()).join(', ');
  const hint = meant ? `did you mean ${meant}?` : `choose one of ${kinds}`;
  throw new UsageError(`no function reconciles the kind ${JSON.stringify(typed)}; ${hint}`);
}

function spellingsOf({ apiVersion, kind, plural }: KindNames): string[] {
  const group = groupOf(apiVersion);
  const suffixes = group ? ['', `.${group}`, `.${apiVersion.slice(group.length + 1)}.${group}`] : [''];
  return suffixes.flatMap((suffix) => [kind.toLowerCase() + suffix, plural + suffix]);
}

import { isRecord } from 'zeroloop';
import { ApplicationError } from '../model.ts';
import { Stopped } from './batch.ts';
import { toCue } from './data.ts';
import { PATCH_MARKS } from './template.ts';
import type { Answer, Cue, Directives, Evaluated, Item, Probe } from './types.ts';

// A loop over the fields, since a comparison with bottom would take a broken patch for an absent one.
const parts = (t: string): string =>
  `for k, v in ${t} if k == "output" || k == "outputs" || k == "patch" || k == "patchOutputs" {(k): v}`;
const errs = (t: string): string =>
  `if (${t}.errs & [...]) != _|_ {errs: [for e in ${t}.errs if (e + "") != _|_ if e != "" {e}]}`;
const marks = (t: string): string => `if ${t}.${PATCH_MARKS} != _|_ {marks: ${t}.${PATCH_MARKS}}`;
const unset = (t: string): string =>
  `unset: [for k, v in ${t}.parameter if zl_json.Marshal(v) == _|_ {"parameter." + k}]`;

export async function evaluate(items: Item[], query: Cue['query']): Promise<(Evaluated | ApplicationError)[]> {
  const answers = await query(
    items.map((item) => ({ ...item, select: (t) => `{${parts(t)}, ${errs(t)}, ${marks(t)}}` })),
  );
  // cue names the place where a value is missing. The user needs the property that should have given it.
  const incomplete = items.filter((_, i) => isIncomplete(answers[i]));
  const causes = await query(incomplete.map((item) => ({ ...item, select: (t) => `{${errs(t)}, ${unset(t)}}` })));
  return answers.map((answer, i) => {
    const item = items[i] as Item;
    if (!(answer instanceof ApplicationError)) return ownErrors(item, answer) ?? evaluatedFrom(answer);
    const cause = causes[incomplete.indexOf(item)];
    if (!cause || cause instanceof ApplicationError) return answer;
    const missing = listAt(cause, 'unset').join(', ');
    const explained = missing ? new ApplicationError(`${answer.message}; missing or incomplete: ${missing}`) : answer;
    return ownErrors(item, cause) ?? explained;
  });
}

export async function probe(probes: Probe[], query: Cue['query']): Promise<({ value: unknown } | undefined)[]> {
  const answers = await query(
    probes.map(({ item, path, value }) => ({
      ...item,
      select(t: string): string {
        const unified = `(${t}${path.map((step) => `[${toCue(step)}]`).join('')} & ${toCue(value)})`;
        return `{if ${unified} != _|_ {value: ${unified}}}`;
      },
    })),
  );
  return answers.map((answer) => {
    if (answer instanceof Stopped) throw answer;
    if (answer instanceof ApplicationError || !isRecord(answer.value)) return undefined;
    return 'value' in answer.value ? { value: answer.value.value } : undefined;
  });
}

function isIncomplete(answer: Answer | ApplicationError | undefined): boolean {
  return answer instanceof ApplicationError && /incomplete|non-concrete|required|unresolved/.test(answer.message);
}

function listAt({ value }: Answer, field: string): unknown[] {
  const list = isRecord(value) ? value[field] : undefined;
  return Array.isArray(list) ? list : [];
}

function ownErrors({ label }: Item, answer: Answer): ApplicationError | undefined {
  const messages = listAt(answer, 'errs');
  return messages.length > 0 ? new ApplicationError(`${label}: ${messages.join('; ').slice(0, 2000)}`) : undefined;
}

function evaluatedFrom({ value, directives }: Answer): Evaluated {
  const { output, outputs, patch, patchOutputs, marks } = isRecord(value) ? value : {};
  for (const mark of Object.keys(marks ?? {})) {
    const own: Directives = directives.below.get('patch') ?? { below: new Map() };
    own[mark.startsWith('patchKey') ? 'patchKey' : 'patchStrategy'] = mark.slice(mark.indexOf('=') + 1);
    directives.below.set('patch', own);
  }
  return { output, outputs, patch, patchOutputs, directives };
}

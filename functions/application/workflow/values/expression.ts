// Evaluates users' expressions. They may read Secrets, so cue's own words never leave this file.
import { Stopped } from '../../cue/batch.ts';
import { toCue } from '../../cue/data.ts';
import type { Cue, Query } from '../../cue/index.ts';
import { parseTemplate } from '../../cue/template.ts';
import { ApplicationError } from '../../model.ts';
import { batching } from '../batching.ts';
import type { Fields } from '../step.ts';
import { checkExpression } from './declared.ts';

export type Evaluate = (expression: string, fields: Fields, path: string) => Promise<unknown>;

/** Calls made together share one process. */
export function openExpressions(cue: Cue): Evaluate {
  const ask = batching(async (queries: Query[]) => {
    const answers = await cue.query(queries);
    return (query) => answers[queries.indexOf(query)];
  });
  return async (expression, fields, path) => {
    checkExpression(expression, path);
    const answer = await ask(queryOf(expression, fields, path));
    if (answer instanceof Stopped) throw answer;
    if (answer && !(answer instanceof ApplicationError)) return answer.value;
    throw new ApplicationError(`${path}: ${explain(answer?.message ?? '', expression)}`);
  };
}

/** The fields travel as the template's `parameter`, so they are data like any component's properties. */
function queryOf(expression: string, fields: Fields, label: string): Query {
  const { imports, body, code } = parseTemplate(expression);
  const words = new Set(code.match(/[\w$]+/g));
  const read = Object.entries(fields).filter(([name, value]) => words.has(name) && value !== undefined);
  const template = [
    ...imports.map(({ name, path }) => `import ${name} ${toCue(path)}`),
    // cue refuses a `let` that nothing uses.
    read.length > 0 ? 'let zl_fields = parameter' : '',
    'zl_scope: {',
    ...read.map(([name]) => `${name}: zl_fields.${name}`),
    `zl_value: {\n${body}\n}}`,
  ].join('\n');
  return { label, template, parameter: Object.fromEntries(read), context: {}, select: (t) => `${t}.zl_scope.zl_value` };
}

function explain(complaint: string, expression: string): string {
  const [, field, reference] = /undefined field: "?([\w$.-]+)|reference "([\w$#]+)" not found/.exec(complaint) ?? [];
  const name = field ?? reference;
  if (name && expression.includes(name)) return `"${name}" is not there`;
  const known = /index out of range|conflicting values|invalid operands?|incomplete|division by zero/.exec(complaint);
  if (known) return `cannot be evaluated (${known[0]})`;
  return /expected|missing ','|illegal|not terminated/.test(complaint) ? 'is not valid CUE' : 'cannot be evaluated';
}

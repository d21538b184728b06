import { pruned, toCue } from './data.ts';
import { type Template, withPatchMarks } from './template.ts';
import type { Query } from './types.ts';

export interface Part {
  query: Query;
  template: Template;
}

export interface Program {
  text: string;
  /** The lines of each template, counted from 1. */
  spans: { first: number; last: number }[];
}

/**
 * Each template is the hidden struct `_zl_t<position>`, and its answer the field `zl_r<position>`. The whole is exported:
 * asked for one expression (`-e`), cue overlooks a wrong property that the answer only tests for existence.
 */
export function assemble(parts: Part[]): Program {
  const packages = new Map<string, string>();
  const aliasOf = (path: string): string => {
    if (!packages.has(path)) packages.set(path, `zl_p${packages.size}`);
    return `${packages.get(path)}`;
  };
  const spans: Program['spans'] = [];
  let nextLine = 2;
  const blocks = parts.map(({ query, template }, position) => {
    // Bound inside the struct, so that one template's imports are never another's.
    const bindings = template.imports
      .filter(({ name }) => new RegExp(`(?<![\\w.])${name}\\.`).test(template.code))
      .map(({ name, path }) => `let ${name} = ${aliasOf(path)}`);
    const selection = query.select(`_zl_t${position}`).replaceAll('\n', ' ');
    const body = withPatchMarks(template);
    const first = nextLine + 1;
    const last = first + body.split('\n').length - 1;
    spans.push({ first, last });
    nextLine = last + 5;
    return [
      `_zl_t${position}: {${bindings.join(', ')}`,
      body,
      `parameter: ${toCue(query.parameter ?? {})}`,
      `context: ${toCue(pruned(query.context, template.contextPaths))}`,
      '}',
      `zl_r${position}: ${selection}`,
    ].join('\n');
  });
  const imports = [...packages].map(([path, alias]) => `${alias} ${toCue(path)}`);
  // The last line keeps this import in use when no query needs it.
  const header = `import (${[...imports, 'zl_json "encoding/json"'].join(', ')})`;
  return { text: [header, ...blocks, '_zl_used: zl_json.Valid\n'].join('\n'), spans };
}

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './support.ts';

/** The arguments of each `zeroloop` line in a text, up to any pipe or comment. */
export function commandsIn(text: string): string[][] {
  const lines = text
    .replace(/\\\n/g, ' ')
    .matchAll(/^\s*(?:\$ )?(?:\w+=\S+ )*(?:npx |cli\/)?zeroloop ([a-z][^|#>&;\n]*)/gm);
  return [...lines].map(([, line = '']) => line.trim().split(/\s+/));
}

/** Those in a page's shell blocks, with its variables filled in. */
export function documented(page: string, variables: Record<string, string> = {}): string[][] {
  const blocks = readFileSync(join(ROOT, page), 'utf8').match(/```(?:sh|console)\n.*?```/gs) ?? [];
  const fill = (word: string): string => word.replace(/\$([A-Z]+)/g, (text, name) => variables[name] ?? text);
  return commandsIn(blocks.join('\n')).map((words) => words.map(fill));
}

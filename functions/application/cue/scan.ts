const TOKEN = /\/\/[^\n]*|(#*)("""|'''|"|')|[()[\]{}]/g;
const CLOSERS: Record<string, string> = { '(': ')', '[': ']', '{': '}' };

export interface Scan {
  /** The text with comments and the insides of strings turned to spaces. Interpolated expressions stay. */
  code: string;
  /** Set if a bracket or string is not matched, so that the text would reach outside a struct put around it. */
  problem?: string;
}

interface Quote {
  end: string;
  escape: string;
}

/** Tells code from text, which is all that we need to know of CUE's grammar to wrap a template. */
export function scan(source: string): Scan {
  const open: { closer: string; at: number; resumes?: Quote }[] = [];
  let code = '';
  const blankTo = (end: number): void => {
    code += source.slice(code.length, end).replace(/[^\n]/g, ' ');
  };
  const fail = (what: string, at: number): Scan => ({
    code: code + source.slice(code.length),
    problem: `${what} on line ${source.slice(0, at).split('\n').length}`,
  });
  /** Up to the string's end or its next interpolation. False if there is neither. */
  const passString = (quote: Quote): boolean => {
    for (let at = code.length; at < source.length; at++) {
      if (source.startsWith(quote.end, at)) {
        blankTo(at);
        code += quote.end;
        return true;
      }
      if (!source.startsWith(quote.escape, at)) continue;
      at += quote.escape.length;
      if (source[at] !== '(') continue;
      blankTo(at);
      code += '(';
      open.push({ closer: ')', at, resumes: quote });
      return true;
    }
    return false;
  };

  for (;;) {
    TOKEN.lastIndex = code.length;
    const match = TOKEN.exec(source);
    code += source.slice(code.length, match?.index);
    if (!match) break;
    const [token, hashes, mark] = match;
    if (token.startsWith('//')) {
      blankTo(match.index + token.length);
      continue;
    }
    code += token;
    let quote = mark ? { end: mark + hashes, escape: `\\${hashes}` } : undefined;
    const closer = CLOSERS[token];
    if (closer) open.push({ closer, at: match.index });
    else if (!quote) {
      const last = open.pop();
      if (last?.closer !== token) return fail(`unexpected "${token}"`, match.index);
      quote = last.resumes;
    }
    if (quote && !passString(quote)) return fail('a string is not closed', match.index);
  }
  const last = open.pop();
  return last ? fail(`no "${last.closer}" closes the bracket`, last.at) : { code };
}

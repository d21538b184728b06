/** For a POSIX shell. */
export function shellLine(words: string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ');
}

export function curlLine(url: string, headers: Record<string, string>, body: string): string {
  return shellLine([
    'curl',
    '-sS',
    // Brackets and braces in a URL would be taken for a pattern.
    ...(/[[\]{}]/.test(url) ? ['--globoff'] : []),
    url,
    ...Object.entries(headers).flatMap(([name, value]) => ['-H', `${name}: ${value}`]),
    '--data-raw',
    body,
  ]);
}

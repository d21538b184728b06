import { readFileSync } from 'node:fs';

/** Reads the file at each call, since the kubelet replaces a projected token before it expires. */
export function bearerFrom(file: string | undefined, setting: string): { authorization?: string } {
  if (!file) return {};
  let token: string;
  try {
    token = readFileSync(file, 'utf8').trim();
  } catch (error) {
    // The error's message has the path, which might be a token that was given by mistake.
    throw new Error(`${setting}: cannot read the file: ${(error as NodeJS.ErrnoException).code}`);
  }
  if (!/^[!-~]+$/.test(token)) throw new Error(`${setting}: the file must hold one token and nothing else`);
  return { authorization: `Bearer ${token}` };
}

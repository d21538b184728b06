import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { chmod, mkdir, rename } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '../../shared/api/errors.ts';
import { startChild } from './processes.ts';

export interface Download {
  url: string;
  /** Pinned, or else read from the file that the makers publish beside the download. */
  checksum: { algorithm: 'sha256' | 'sha512' } & ({ hex: string } | { url: string });
  /** The programs' paths inside a .tar.gz. Without them, the file is the program. */
  members?: string[];
}

/** Puts the programs in `<folder>/bin`. Nothing is unpacked or made executable before its checksum has matched. */
export async function download(
  { url, checksum, members }: Download,
  folder: string,
  scratch: string,
  report: (line: string) => void,
): Promise<void> {
  const expected = 'hex' in checksum ? checksum.hex : (await (await get(checksum.url)).text()).trim().split(/\s/)[0];
  const name = basename(url);
  const hash = createHash(checksum.algorithm);
  const response = await get(url);
  const size = Number(response.headers.get('content-length'));

  async function* measured(): AsyncIterable<Uint8Array> {
    let received = 0;
    let quarters = 0;
    for await (const chunk of response.body ?? []) {
      hash.update(chunk);
      received += chunk.length;
      if (size > 0 && Math.floor((4 * received) / size) > quarters) {
        quarters = Math.floor((4 * received) / size);
        report(`${name}: ${25 * quarters}% of ${Math.ceil(size / 2 ** 20)} MiB`);
      }
      yield chunk;
    }
  }

  await pipeline(measured(), createWriteStream(join(scratch, name))).catch((error: unknown) => {
    throw failure(url, error);
  });
  const actual = hash.digest('hex');
  if (actual !== expected) throw new Error(`${url} has the ${checksum.algorithm} ${actual}, not ${expected}`);

  if (members) {
    const tar = startChild('tar', ['-xzf', name, ...members], { cwd: scratch });
    if ((await tar.exited) !== 0) throw tar.failure();
  }
  await mkdir(join(folder, 'bin'), { recursive: true });
  for (const member of members ?? [name]) {
    await chmod(join(scratch, member), 0o755);
    await rename(join(scratch, member), join(folder, 'bin', basename(member)));
  }
}

async function get(url: string): Promise<Response> {
  const response = await fetch(url).catch((error: unknown) => {
    throw failure(url, error);
  });
  if (response.ok) return response;
  await response.body?.cancel();
  throw new Error(`${url} answered ${response.status}`);
}

/** `fetch` keeps the reason in the error's cause. */
function failure(url: string, error: unknown): Error {
  return new Error(`${url}: ${messageOf((error instanceof Error && error.cause) || error)}`);
}

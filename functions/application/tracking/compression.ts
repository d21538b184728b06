import { decompress, type KubeObject, messageOf, parseJson, stringifyJson } from 'zeroloop';
import { ApplicationError } from '../model.ts';

interface Compression {
  type?: string;
  data?: string;
}

/** etcd stores objects of up to 1.5 MiB. */
const MOST_PLAIN_BYTES = 512 * 1024;

/** What a tracker or a revision holds in `spec.compression`, or `undefined` if it is plain. */
export async function unpack<T>({ kind, metadata, spec }: KubeObject): Promise<T | undefined> {
  const { type, data = '' } = (spec as { compression?: Compression } | undefined)?.compression ?? {};
  if (!type) return undefined;
  const unreadable = (why: string): Error => new ApplicationError(`${kind} ${metadata.name} cannot be read: ${why}`);
  if (type !== 'gzip' && type !== 'zstd') throw unreadable(`the compression ${type} is unknown`);
  try {
    return parseJson((await decompress(type, Buffer.from(data, 'base64'))).toString()) as T;
  } catch (error) {
    // A parser's message would quote the manifests.
    throw unreadable(error instanceof SyntaxError ? 'its data is not JSON' : messageOf(error));
  }
}

/** `undefined` for what is small enough to stay readable. */
export async function packIfLarge(value: unknown): Promise<Compression | undefined> {
  const text = stringifyJson(value);
  if (Buffer.byteLength(text) <= MOST_PLAIN_BYTES) return undefined;
  return { type: 'gzip', data: (await import('node:zlib')).gzipSync(text).toString('base64') };
}

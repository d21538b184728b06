/** Loads the decoder on first use. Node has zstd only from 22.15. */
export async function decompress(format: 'gzip' | 'zstd', bytes: Uint8Array): Promise<Buffer> {
  if (format === 'gzip') return (await import('node:zlib')).gunzipSync(bytes);
  return Buffer.from((await import('fzstd')).decompress(bytes));
}

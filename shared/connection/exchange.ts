import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { codeOf } from './endpoint.ts';

/** Sends one request and resolves when the answer's headers are in. */
export function exchange(url: URL, options: RequestOptions, body?: string): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    let answered = false;
    const request = (url.protocol === 'https:' ? https : http).request(url, options, resolve);
    request.on('error', (error) => {
      // The server closed an idle socket just as we took it. A write may have landed, so only a read is sent again.
      const isStale = request.reusedSocket && ['ECONNRESET', 'EPIPE'].includes(codeOf(error));
      if (isStale && !answered && options.method === 'GET') resolve(exchange(url, options, body));
      else reject(error);
    });
    request.once('response', () => {
      answered = true;
    });
    // Node's agent asks for this too, but its TLS sockets ignore the option.
    request.setNoDelay(true);
    if (body !== undefined) request.setHeader('Content-Length', Buffer.byteLength(body));
    request.end(body);
  });
}

/** Rejects if the body is cut short. */
export function textOf(response: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    response.on('data', (chunk: Buffer) => chunks.push(chunk));
    response.on('end', () => resolve(Buffer.concat(chunks).toString()));
    response.on('error', reject);
  });
}

import { createServer, type IncomingMessage, type Server, type ServerResponse, STATUS_CODES } from 'node:http';
import { messageOf } from '../api/errors.ts';
import { BadEvent, type ReceivedEvent, readCloudEvent } from './cloud-event.ts';
import type { Result } from './handler.ts';
import type { Log } from './log.ts';
import type { TraceContext } from './observer.ts';

export interface EventServer {
  server: Server;
  /** Takes no more requests, and resolves when those in flight have been answered. */
  drain(): Promise<void>;
}

export interface Refusal {
  status: number;
  detail: string;
  headers?: Record<string, string>;
  /** For the log alone. */
  cause?: string;
}

/** Judges a request by its Authorization header. It never rejects. */
export type Gate = (authorization: string | undefined) => Promise<Refusal | undefined>;

interface Answer {
  status: number;
  headers?: Record<string, string>;
  body?: object;
}

const LARGEST_BODY = 4 * 2 ** 20;
/** How much of a larger body is read and thrown away, so that its sender gets to see the 413. */
const MOST_DISCARDED = 64 * 2 ** 20;
const HEALTH_PATHS = ['/health/liveness', '/health/readiness'];

export function createEventServer(
  handle: (event: ReceivedEvent, request: TraceContext) => Promise<Result>,
  log: Log,
  gate?: Gate,
): EventServer {
  const inFlight = new Set<Promise<void>>();
  let isDraining = false;

  async function answerTo(request: IncomingMessage, askForBody?: () => void): Promise<Answer> {
    const isHealthCheck = HEALTH_PATHS.includes(request.url?.split('?', 1)[0] ?? '');
    if (isHealthCheck && (request.method === 'GET' || request.method === 'HEAD')) return { status: 200 };
    const refusal = gate && (await gate(request.headers.authorization));
    if (refusal) return refused(refusal);
    if (isHealthCheck || request.method !== 'POST') {
      return problem(405, 'POST a CloudEvent to /, or GET /health/readiness', {
        allow: isHealthCheck ? 'GET' : 'POST',
      });
    }
    try {
      if (!announcesTooMuch(request)) askForBody?.();
      const body = await readBody(request);
      if (!body)
        return refused({ status: 413, detail: 'the body is over 4 MiB; an event only has to name its object' });
      const { traceparent, tracestate } = request.headers;
      const result = await handle(readCloudEvent(request.headers, body), { traceparent, tracestate });
      // A Trigger takes any body that is no CloudEvent for a failure, and sets no Accept.
      if (!asksForJson(request.headers.accept)) return { status: 204 };
      return { status: 200, headers: { 'content-type': 'application/json' }, body: result };
    } catch (error) {
      return error instanceof BadEvent
        ? refused({ status: 400, detail: error.message })
        : problem(503, messageOf(error));
    }
  }

  function refused({ status, detail, headers, cause }: Refusal): Answer {
    log('warn', { message: 'refused a request', status, reason: cause ?? detail });
    return problem(status, detail, headers);
  }

  function listener(request: IncomingMessage, response: ServerResponse, askForBody?: () => void): void {
    const work = answerTo(request, askForBody).then(({ status, headers, body }) => {
      const text = body ? `${JSON.stringify(body)}\n` : '';
      const length = body && { 'content-length': Buffer.byteLength(text) };
      response.writeHead(status, { ...headers, ...length, ...(isDraining && { connection: 'close' }) });
      if (status === 413 && !request.complete) {
        // Ending could close the connection, and reset it before the sender has read the answer.
        response.write(text);
        request.once('end', () => response.end());
      } else {
        response.end(text);
      }
      inFlight.delete(work);
    });
    inFlight.add(work);
  }

  // Idle connections outlast a Go client's 90 s, so that it never sends into one that we are closing.
  const server = createServer({ keepAliveTimeout: 120_000, requestTimeout: 60_000, headersTimeout: 30_000 }, listener);
  server.on('checkContinue', (request, response) => listener(request, response, () => response.writeContinue()));
  return {
    server,
    async drain(): Promise<void> {
      isDraining = true;
      const closed = new Promise((resolve) => server.close(resolve));
      // A run goes on even if its sender has hung up.
      while (inFlight.size > 0) await Promise.all(inFlight);
      setTimeout(() => server.closeAllConnections(), 1000).unref();
      await closed;
    },
  };
}

/** `undefined` as soon as the body is known to be too large. */
function readBody(request: IncomingMessage): Promise<Buffer | undefined> {
  return new Promise((resolve, reject) => {
    // It may have gone while its token was being reviewed, and would then never end.
    if (request.destroyed) return reject(new Error('the sender hung up'));
    let chunks: Buffer[] | undefined = announcesTooMuch(request) ? undefined : [];
    let size = 0;
    if (!chunks) resolve(undefined);
    request.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size > MOST_DISCARDED) request.destroy();
      if (size > LARGEST_BODY) chunks = undefined;
      if (chunks) chunks.push(chunk);
      else resolve(undefined);
    });
    request.on('end', () => resolve(chunks && Buffer.concat(chunks)));
    request.on('error', reject);
  });
}

function announcesTooMuch(request: IncomingMessage): boolean {
  return Number(request.headers['content-length']) > LARGEST_BODY;
}

function asksForJson(accept: string = ''): boolean {
  return accept
    .split(',')
    .some((range) => /^\s*application\/json\s*(;|$)/i.test(range) && !/;\s*q=0(\.0*)?\s*$/.test(range));
}

function problem(status: number, detail: string, headers?: Record<string, string>): Answer {
  const body = { title: STATUS_CODES[status], status, detail };
  return { status, headers: { 'content-type': 'application/problem+json', ...headers }, body };
}

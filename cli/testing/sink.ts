import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import { text } from 'node:stream/consumers';
import { type CloudEventV1, HTTP } from 'cloudevents';
import { messageOf } from '../../shared/api/errors.ts';
import { listenOnLoopback } from '../cluster/index.ts';

const CORE_ATTRIBUTES = /^(specversion|id|source|type|subject|time|data|data_base64|datacontenttype|dataschema)$/;

export interface ReceivedEvent {
  id: string;
  type: string;
  source: string;
  extensions: Record<string, unknown>;
  data: unknown;
  /** As it arrived, to pass on with `fn.post(event.request)`. */
  request: { headers: Record<string, string>; body: string };
}

export interface Sink {
  /** For `K_SINK`. */
  url: string;
  /** Those that were accepted. */
  events: ReceivedEvent[];
  /** What it answers: 202, as a Broker does, until a test sets another. */
  status: number;
  stop(): Promise<void>;
}

/** Collects the CloudEvents that a function sends. */
export async function startSink(): Promise<Sink> {
  const server = createServer(async (request, response) => {
    try {
      const event = readEvent(request.headers, await text(request));
      if (sink.status < 300) sink.events.push(event);
      response.writeHead(sink.status).end();
    } catch (error) {
      response.writeHead(400).end(messageOf(error));
    }
  });
  const sink: Sink = {
    url: `http://127.0.0.1:${await listenOnLoopback(server)}`,
    events: [],
    status: 202,
    async stop(): Promise<void> {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
  return sink;
}

function readEvent(allHeaders: IncomingHttpHeaders, body: string): ReceivedEvent {
  const entries = Object.entries(allHeaders).filter(([name]) => name.startsWith('ce-') || name === 'content-type');
  const headers = Object.fromEntries(entries.map(([name, value]) => [name, String(value)]));
  const event = HTTP.toEvent({ headers, body: body || undefined }) as CloudEventV1<unknown>;
  if (!event.type) throw new Error('not a CloudEvent: it has no type');
  const extensions = Object.fromEntries(Object.entries(event).filter(([name]) => !CORE_ATTRIBUTES.test(name)));
  return {
    id: event.id,
    type: event.type,
    source: event.source,
    extensions,
    data: event.data,
    request: { headers, body },
  };
}

import type { IncomingHttpHeaders } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { messageOf } from '../../shared/api/errors.ts';
import { type EventMessage, toMessage } from '../../shared/source/message.ts';
import { DEFAULT_NAMESPACE } from '../manifests/manifest.ts';
import { type LoopbackServer, serveOnLoopback } from './loopback.ts';

type StructuredEvent = Parameters<typeof toMessage>[0] & { data?: unknown; data_base64?: string };

const REQUIRED_ATTRIBUTES = ['id', 'source', 'type', 'specversion'];
const PASSED_ON = /^(ce-.*|knative-.*|content-type|x-request-id)$/;

/** The ingress of an asynchronous Broker. `route` gets each event as a Trigger would send it, and is not awaited. */
export function startBroker(route: (message: EventMessage) => void): Promise<LoopbackServer> {
  return serveOnLoopback(async (request, response) => {
    if (request.method !== 'POST') return void response.writeHead(405, { allow: 'POST' }).end();
    const body = await buffer(request);
    let message: EventMessage;
    try {
      message = inBinaryMode(request.headers, body);
    } catch (error) {
      return void response.writeHead(400).end(`not a CloudEvent: ${messageOf(error)}\n`);
    }
    Object.assign(message.headers, {
      'ce-knativearrivaltime': new Date().toISOString(),
      'kn-namespace': DEFAULT_NAMESPACE,
      prefer: 'reply',
    });
    route(message);
    response.writeHead(202).end();
  });
}

function inBinaryMode(received: IncomingHttpHeaders, body: Buffer): EventMessage {
  const passed = Object.entries(received).filter(([name]) => PASSED_ON.test(name));
  const headers = Object.fromEntries(passed.map(([name, value]) => [name, String(value)]));
  if (!headers['content-type']?.toLowerCase().startsWith('application/cloudevents')) {
    requireAttributes((name) => headers[`ce-${name}`]);
    return { headers, body };
  }
  const event = JSON.parse(new TextDecoder().decode(body));
  const message = fromStructured(event);
  // A Broker does not date an event that came without a time.
  if (event.time === undefined) delete message.headers['ce-time'];
  return message;
}

function fromStructured({ data, data_base64: base64, ...attributes }: StructuredEvent): EventMessage {
  requireAttributes((name) => attributes[name]);
  if (base64 !== undefined) return toMessage(attributes, Buffer.from(base64, 'base64'));
  if (data === undefined) return toMessage(attributes, '');
  const datacontenttype = String(attributes.datacontenttype ?? 'application/json');
  const isText = typeof data === 'string' && !datacontenttype.includes('json');
  return toMessage({ ...attributes, datacontenttype }, isText ? data : JSON.stringify(data));
}

function requireAttributes(read: (name: string) => unknown): void {
  const missing = REQUIRED_ATTRIBUTES.find((name) => !read(name));
  if (missing) throw new Error(`it has no "${missing}" attribute`);
}

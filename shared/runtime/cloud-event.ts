import type { IncomingHttpHeaders } from 'node:http';
import { type CloudEventV1, HTTP } from 'cloudevents';
import * as z from 'zod/mini';
import { check } from '../api/check.ts';
import { messageOf } from '../api/errors.ts';
import { isRecord } from '../api/json.ts';

/** The sender has to mend the request. The message says how, and never quotes the body, which may hold a Secret. */
export class BadEvent extends Error {}

export interface ReceivedEvent {
  attributes: CloudEventV1<unknown>;
  /** Parsed JSON. If it does not claim to be JSON and is none: its text, or a `BadEvent` if it looks like an attempt. */
  data: unknown;
}

const DEEPEST_NESTING = 256;
const STRUCTURED = 'application/cloudevents+json';
const present = z
  .string({ error: ({ input }) => (input === undefined ? 'is required' : 'must be text') })
  .check(z.minLength(1, 'is required'));
const RequiredAttributes = z.object({
  specversion: z.enum(['1.0', '0.3'], 'must be "1.0"'),
  type: present,
  source: present,
  id: present,
});

/**
 * Binary or structured mode. The `cloudevents` library reads the attributes. We read the data, as the library stumbles
 * on forms that people send: a charset, a byte-order mark, curl's default content type, `data_base64`.
 */
export function readCloudEvent(headers: IncomingHttpHeaders, body: Buffer): ReceivedEvent {
  const mediaType = mediaTypeOf(headers['content-type']);
  if ((headers['content-encoding'] ?? 'identity') !== 'identity') {
    throw new BadEvent('Content-Encoding is not supported; send the body uncompressed');
  }
  if (mediaType.startsWith('application/cloudevents-batch')) {
    throw new BadEvent('batches are not supported; send one event in each request');
  }
  return mediaType.startsWith('application/cloudevents') ? readStructured(body) : readBinary(headers, mediaType, body);
}

function readBinary(headers: IncomingHttpHeaders, mediaType: string, body: Buffer): ReceivedEvent {
  const fields = Object.entries(headers)
    .filter(([name]) => name.startsWith('ce-'))
    .map(([name, value]) => [name, percentDecoded(String(value))] as const);
  if (fields.length === 0) {
    throw new BadEvent(
      `not a CloudEvent: set the headers Ce-Specversion, Ce-Type, Ce-Source and Ce-Id, or send the whole event as Content-Type: ${STRUCTURED}`,
    );
  }
  const { problem } = check(
    RequiredAttributes,
    Object.fromEntries(fields.map(([name, value]) => [name.slice(3), value])),
  );
  if (problem) throw new BadEvent(`CloudEvent headers: ${problem.replace(/(^|; )(\w+):/g, '$1ce-$2')}`);
  return {
    attributes: toAttributes(Object.fromEntries(fields), undefined),
    data: readData(decodeText(body), mediaType),
  };
}

function readStructured(body: Buffer): ReceivedEvent {
  const envelope = parseBounded(decodeText(body), 'the body');
  if (!isRecord(envelope)) throw new BadEvent('the body must be one JSON object: the event');
  const { data, data_base64: encoded, ...fields } = envelope;
  const { problem } = check(RequiredAttributes, fields);
  if (problem) throw new BadEvent(`CloudEvent attributes: ${problem.replace(/(^|; )(\w+):/g, '$1$2')}`);
  const attributes = toAttributes({ 'content-type': STRUCTURED }, fields);
  if (encoded === undefined || encoded === null) {
    return { attributes, data: typeof data === 'string' ? readData(data, '') : (data ?? undefined) };
  }
  if (data !== undefined && data !== null) throw new BadEvent('give either data or data_base64, not both');
  if (typeof encoded !== 'string' || !/^[\w+/\s-]*(?:=\s*){0,2}$/.test(encoded)) {
    throw new BadEvent('data_base64 must be base64 text');
  }
  return {
    attributes,
    data: readData(decodeText(Buffer.from(encoded, 'base64')), mediaTypeOf(fields.datacontenttype)),
  };
}

function toAttributes(headers: Record<string, string>, body: unknown): CloudEventV1<unknown> {
  try {
    return HTTP.toEvent({ headers, body }) as CloudEventV1<unknown>;
  } catch (error) {
    throw new BadEvent(`not a usable CloudEvent: ${messageOf(error).split('\n', 1)[0]?.slice(0, 200)}`);
  }
}

function readData(text: string, mediaType: string): unknown {
  if (text.trim() === '') return undefined;
  if (/[/+]json$/.test(mediaType)) return parseBounded(text, 'the data');
  try {
    return parseBounded(text, 'the data');
  } catch (error) {
    // Whether that matters depends on the event's type.
    return /^\s*[{[]/.test(text) ? error : text;
  }
}

function parseBounded(text: string, what: string): unknown {
  if (isNestedTooDeeply(text)) throw new BadEvent(`${what} is nested more than ${DEEPEST_NESTING} levels deep`);
  try {
    return JSON.parse(text);
  } catch (error) {
    const position = /at position \d+/.exec(messageOf(error))?.[0];
    const where = position ? ` ${position}` : '';
    throw new BadEvent(`${what} is not valid JSON${where}; check its quotes, commas and brackets`);
  }
}

function isNestedTooDeeply(text: string): boolean {
  let depth = 0;
  let isInString = false;
  for (let i = 0; i < text.length; i++) {
    const character = text[i];
    if (character === '"') isInString = !isInString;
    else if (isInString) i += character === '\\' ? 1 : 0;
    else if (character === '}' || character === ']') depth--;
    else if ((character === '{' || character === '[') && ++depth > DEEPEST_NESTING) return true;
  }
  return false;
}

/** Windows editors and PowerShell begin a file with a byte-order mark, and may write UTF-16. */
function decodeText(bytes: Buffer): string {
  const even = bytes.subarray(0, bytes.length - (bytes.length % 2));
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return even.toString('utf16le', 2);
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return Buffer.from(even).swap16().toString('utf16le', 2);
  return bytes.toString('utf8').replace(/^\uFEFF/, '');
}

function mediaTypeOf(contentType: unknown): string {
  return typeof contentType === 'string' ? contentType.replace(/;.*/s, '').trim().toLowerCase() : '';
}

/** The HTTP binding also lets a sender put the value in quotes. */
function percentDecoded(value: string): string {
  const unquoted = value.replace(/^"(.*)"$/, '$1');
  try {
    return decodeURIComponent(unquoted);
  } catch {
    // Knative's own senders do not encode, so a stray % is just text.
    return unquoted;
  }
}

import { CloudEvent, type CloudEventV1, HTTP } from 'cloudevents';
import type { KindNames, ObjectKey } from '../api/kind.ts';

/** A CloudEvent in binary mode, ready to post. Header names are in lower case. */
export interface EventMessage {
  headers: Record<string, string>;
  body: string | Buffer;
}

export type ChangeType = 'add' | 'update' | 'delete';

/** `body` is sent as it is. Attributes that the specification does not name become extensions. */
export function toMessage(attributes: Partial<CloudEventV1<undefined>>, body: string | Buffer): EventMessage {
  // Not strict: Knative's senders pass on names that the library would refuse in a URI reference.
  const { headers } = HTTP.binary(new CloudEvent(attributes, false));
  // The library supplies a content type; Knative sends none that it was not given.
  if (!attributes.datacontenttype) delete headers['content-type'];
  const entries = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), headerText(String(value))]);
  return { headers: Object.fromEntries(entries), body };
}

/** What an ApiServerSource in Reference mode, living in `source.namespace`, sends for a change. */
export function changeMessage(
  type: ChangeType,
  { apiVersion, kind, plural }: KindNames,
  { name, namespace }: ObjectKey,
  source: { server: string; namespace: string },
): EventMessage {
  const { headers, body } = toMessage(
    {
      type: `dev.knative.apiserver.ref.${type}`,
      source: source.server,
      subject: `/apis/${apiVersion}/namespaces/${namespace ?? ''}/${plural}/${name}`,
      datacontenttype: 'application/json',
      apiversion: apiVersion,
      kind,
      name,
      namespace: namespace ?? '',
    },
    JSON.stringify({ kind, namespace, name, apiVersion }),
  );
  return { headers: { ...headers, 'kn-namespace': source.namespace }, body };
}

/** Some kinds, such as roles, allow names that a header cannot hold. */
function headerText(value: string): string {
  return value.replace(/[^ -~]+/gu, (text) => Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&'));
}

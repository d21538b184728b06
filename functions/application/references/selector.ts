// What a `ref-objects` component asks for.
import type { KubeObject, NewObject } from 'zeroloop';
import * as z from 'zod/mini';
import type { Component } from '../kinds.ts';
import { ApplicationError, LOCAL } from '../model.ts';
import { parseProperties } from '../properties.ts';
import { hashOf } from '../rendering/hash.ts';

const WORD = '[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?';
const LABEL = new RegExp(`^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?${WORD}=(${WORD})?$`);

const text = z.nullish(z.string());
const labels = z.nullish(z.record(z.string(), z.string()));
const Properties = z.strictObject({
  objects: z.nullish(
    z.array(
      z.strictObject({
        resource: text,
        group: text,
        apiVersion: text,
        kind: text,
        name: text,
        namespace: text,
        cluster: text,
        labelSelector: labels,
        selector: labels,
      }),
    ),
  ),
  urls: z.nullish(z.array(z.string())),
});

export interface Selector {
  /** The same for selectors that ask for the same. Stored in revisions. */
  id: string;
  path: string;
  type: { resource: string; group?: string | undefined } | { apiVersion: string; kind: string };
  cluster: string;
  /** Default: the Application's. */
  namespace: string | undefined;
  match: { name: string } | { labels: Record<string, string> };
}

/** The `ref-objects` definition, with what was found for each selector's `id`. */
export interface BoundDefinition extends KubeObject {
  selected?: Map<string, NewObject[]>;
}

export function selectorsOf(component: Component, at: string): Selector[] {
  const { objects, urls } = parseProperties(Properties, component.properties, at);
  // Only an override gets this far with them.
  if (urls?.length) throw new ApplicationError(`not supported: ${at}.properties.urls: objects from a URL`);
  return (objects ?? []).map((given, index) => {
    const path = `${at}.properties.objects[${index}]`;
    const { resource, group, apiVersion, kind, name } = given;
    const labels = given.labelSelector ?? given.selector;
    if (name && labels) throw new ApplicationError(`${path}: give either name or labelSelector`);
    // It would match nothing, and the copies made so far would be collected.
    const odd = Object.entries(labels ?? {}).find(([key, value]) => !LABEL.test(`${key}=${value}`));
    if (odd) throw new ApplicationError(`${path}.labelSelector: "${odd.join(': ')}" cannot be a label`);
    const type = resource ? { resource, group: group || undefined } : apiVersion && kind && { apiVersion, kind };
    if (!type) throw new ApplicationError(`${path}: needs resource, or else apiVersion and kind`);
    const match = labels ? { labels } : { name: name || component.name };
    const asked = { type, cluster: given.cluster || LOCAL, namespace: given.namespace || undefined, match };
    return { ...asked, id: hashOf(asked), path };
  });
}

import { type Api, type KubeObject, StartAgain } from 'zeroloop';
import { Application } from '../kinds.ts';
import type { Revision } from '../model.ts';

export const APP_NAME = 'app.oam.dev/name';
export const APP_NAMESPACE = 'app.oam.dev/namespace';
export const PUBLISH_VERSION = 'app.oam.dev/publishVersion';

/** `namespace/name`, as owners and sharers are written. */
export function keyOf({ metadata }: KubeObject): string {
  return `${metadata.namespace}/${metadata.name}`;
}

/** The key of the Application that an object is labelled with. */
export function ownerOf({ metadata: { labels = {} } }: KubeObject): string | undefined {
  return labels[APP_NAME] && labels[APP_NAMESPACE] ? `${labels[APP_NAMESPACE]}/${labels[APP_NAME]}` : undefined;
}

export function ownerLabelsOf({ metadata }: KubeObject): Record<string, string> {
  return { [APP_NAME]: metadata.name, [APP_NAMESPACE]: metadata.namespace ?? '' };
}

/** Of an Application, a revision or a tracker. */
export function publishedVersionOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[PUBLISH_VERSION] || undefined;
}

export function latestRevisionOf({ status }: KubeObject): Revision | undefined {
  return (status as { latestRevision?: Revision } | undefined)?.latestRevision;
}

/**
 * Whether the Application still wants what this pass works on. Deletion moves the generation, but a published version
 * and a revision can each change without it.
 */
export async function isStillWanted(api: Api, app: KubeObject): Promise<boolean> {
  const { uid, generation, resourceVersion } = app.metadata;
  const now = await api.get(Application.unchecked, app.metadata);
  if (now?.metadata.uid !== uid) return false;
  if (now.metadata.resourceVersion === resourceVersion) return true;
  return (
    now.metadata.generation === generation &&
    publishedVersionOf(now) === publishedVersionOf(app) &&
    latestRevisionOf(now)?.name === latestRevisionOf(app)?.name
  );
}

/**
 * Call it between reading an object and the guarded write that rests on that read. A newer version then either
 * shows here, or touches the object later than our read and so defeats our write.
 */
export async function fence(api: Api, app: KubeObject): Promise<void> {
  if (!(await isStillWanted(api, app))) throw new StartAgain();
}

import { type Api, type KubeObject, StartAgain } from 'zeroloop';
import { Application } from '../kinds.ts';

export const APP_NAME = 'app.oam.dev/name';
export const APP_NAMESPACE = 'app.oam.dev/namespace';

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

/** Whether the Application is still the one that this pass read, with the same spec. Deletion, too, moves the generation. */
export async function isStillWanted(api: Api, { metadata }: KubeObject): Promise<boolean> {
  const now = (await api.get(Application.unchecked, metadata))?.metadata;
  return now?.uid === metadata.uid && now.generation === metadata.generation;
}

/**
 * Call it between reading an object and the guarded write that rests on that read. A newer generation then either
 * shows here, or touches the object later than our read and so defeats our write.
 */
export async function fence(api: Api, app: KubeObject): Promise<void> {
  if (!(await isStillWanted(api, app))) throw new StartAgain();
}

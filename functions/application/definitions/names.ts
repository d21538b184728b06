import type { KubeObject } from 'zeroloop';

export const AUTO_UPDATE = 'app.oam.dev/autoUpdate';

export function isAutoUpdated({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[AUTO_UPDATE] === 'true';
}

/** As in `worker@v2`. */
export function isPinned(type: string): boolean {
  return type.includes('@');
}

/** The definition's name, without a version. */
export function baseOf(type: string): string {
  return type.replace(/@.*/s, '');
}

export function isRefObjects(componentType: string): boolean {
  return baseOf(componentType) === 'ref-objects';
}

// What policies tell dispatch and removal, which know no policy by name.

/** A manifest or a live object. */
export interface Subject {
  kind: string;
  metadata: { name: string; labels?: Record<string, string> | undefined };
}

/** Field names and list positions. With none, the whole object. */
export type FieldPath = string[];

/** A run applies a manifest, or drift from it is repaired. */
export type Occasion = 'update' | 'repair';

/** How one object is treated. Where policies differ on a part, the first that sets it counts. */
export interface Treatment {
  /** Whether it goes when the spec drops it, with the Application, or never. */
  lifetime?: 'version' | 'application' | 'unlimited' | undefined;
  /** When its time comes it is released, not deleted. */
  isOrphaned?: boolean | undefined;
  isShared?: boolean | undefined;
  isReadOnly?: boolean | undefined;
  /** If it exists and no Application owns it. */
  mayAdopt?: boolean | undefined;
  /** Its manifest is not stored, and its drift is not repaired. */
  isUnrepaired?: boolean | undefined;
  /** The fields that keep their live values. */
  leaves?: Record<Occasion, FieldPath[]> | undefined;
  /** What its manifest does not have is removed, whoever added it. */
  isReplaced?: boolean | undefined;
  /** It is deleted and created again to change one of these. */
  recreatedFor?: FieldPath[] | undefined;
}

/** How what is no longer wanted is collected. Here too, the first policy that sets a part counts. */
export interface Collection {
  keepsLegacy?: boolean | undefined;
  followsFailure?: boolean | undefined;
  isOrdered?: boolean | undefined;
  spareRevisions?: number | undefined;
}

/** What all of an Application's policies say together. */
export interface Governance {
  treat(subject: Subject): Treatment;
  collection: Collection;
}

export function isNeverDeleted({ lifetime, isOrphaned, isReadOnly }: Treatment): boolean {
  return lifetime === 'unlimited' || Boolean(isOrphaned || isReadOnly);
}

export function outlivesVersion({ lifetime = 'version' }: Treatment): boolean {
  return lifetime !== 'version';
}

/** Each part as the first that sets it has it. */
export function firstOfEach<T extends object>(opinions: (T | undefined)[]): Partial<T> {
  const parts = opinions.toReversed().flatMap((opinion) => Object.entries(opinion ?? {}));
  return Object.fromEntries(parts.filter(([, value]) => value !== undefined)) as Partial<T>;
}

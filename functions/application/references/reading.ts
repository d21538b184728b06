import { type Api, ApiError, isDnsSubdomain, type Kind, type KubeObject, type ObjectKey } from 'zeroloop';

/**
 * Something that an Application names cannot be had. No watch says when it can, so this is no `ApplicationError`, which
 * would stall the Application: it is reported and retried like any call that the server turns down.
 */
export class Unavailable extends ApiError {
  constructor(message: string) {
    super(424, { message });
  }
}

/** For a name that a user typed, and a kind whose CRD may be missing. */
export async function readIfServed(api: Api, kind: Kind, key: ObjectKey): Promise<KubeObject | undefined> {
  return isDnsSubdomain(key.name) ? unlessKindIsMissing(api.get(kind, key)) : undefined;
}

export async function unlessKindIsMissing<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (error instanceof ApiError && error.isKindMissing) return undefined;
    throw error;
  }
}

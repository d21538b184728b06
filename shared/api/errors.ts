import type { V1Status } from '@kubernetes/client-node';
import type { KubeObject } from './kind.ts';

/** The API server answered, and refused. The message is the server's. */
export class ApiError extends Error {
  readonly code: number;
  /** `NotFound`, `Conflict`, `AlreadyExists`, `Forbidden`, `Invalid`, and so on. */
  readonly reason: string | undefined;
  readonly details: V1Status['details'];

  constructor(code: number, status: Pick<V1Status, 'message' | 'reason' | 'details'>) {
    super(status.message ?? `the API server answered ${code}`);
    this.code = code;
    this.reason = status.reason;
    this.details = status.details;
  }

  /** The same request may well succeed a little later. */
  get isTransient(): boolean {
    return this.code >= 500 || this.code === 429 || this.code === 408 || this.code === 401;
  }

  /** Someone else's write came first: the object has changed, or its name or one of its fields is taken. */
  get isConflict(): boolean {
    return this.code === 409;
  }

  /** The kind itself is missing, which says nothing about any object. */
  get isKindMissing(): boolean {
    return this.code === 404 && !this.details?.name;
  }
}

/** An object does not fit its kind's schema. The message names the object and the field, never the value. */
export class InvalidObject extends Error {
  readonly object: KubeObject;

  constructor(message: string, object: KubeObject) {
    super(message);
    this.object = object;
  }
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}

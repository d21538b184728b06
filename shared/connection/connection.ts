import type { IncomingMessage } from 'node:http';

export interface HttpCall {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Already escaped, with its query. A path prefix in the server's URL is added by the connection. */
  path: string;
  headers?: Record<string, string>;
  body?: string | undefined;
  signal?: AbortSignal | undefined;
}

export interface HttpAnswer {
  status: number;
  body: string;
}

/** Authenticated, kept-alive HTTP to one API server. It outlives requests. */
export interface Connection {
  server: string;
  /** The pod's namespace, or the kubeconfig context's. */
  namespace: string | undefined;
  /** Waits out 429s while the signal allows. Any other status is returned; only a failure to get an answer rejects. */
  send(call: HttpCall): Promise<HttpAnswer>;
  /** As `send`, leaving the body to the caller, for watches. */
  stream(call: HttpCall): Promise<IncomingMessage>;
  close(): void;
}

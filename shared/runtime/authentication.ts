import { createHash } from 'node:crypto';
import type { V1TokenReview } from '@kubernetes/client-node';
import type { Cluster } from '../api/cluster.ts';
import type { Senders } from './config.ts';
import type { Gate, Refusal } from './http.ts';

const TOKEN_REVIEW = {
  apiVersion: 'authentication.k8s.io/v1',
  kind: 'TokenReview',
  plural: 'tokenreviews',
  namespaced: false,
};
const REVIEW_TIMEOUT_MS = 10_000;
/** So long may a revoked token go on working here. */
const REMEMBERED_MS = 30_000;
const MOST_REMEMBERED = 256;

/** Admits a request whose bearer token the home cluster vouches for, made for our audience and an allowed subject. */
export function senderGate(home: Cluster, { audience, subjects }: Senders, now: () => number = Date.now): Gate {
  const remembered = new Map<string, { subject: Promise<string | undefined>; until: number }>();

  function subjectOf(token: string): Promise<string | undefined> {
    const key = createHash('sha256').update(token).digest('base64');
    const known = remembered.get(key);
    if (known && now() < known.until) return known.subject;
    const subject = review(home, token, audience);
    // Only good tokens stay: a new account's may be good in a moment.
    const forget = (): unknown => remembered.delete(key);
    subject.then((name) => name ?? forget(), forget);
    forget();
    remembered.set(key, { subject, until: Math.min(now() + REMEMBERED_MS, expiryOf(token)) });
    const [oldest] = remembered.keys();
    if (oldest && remembered.size > MOST_REMEMBERED) remembered.delete(oldest);
    return subject;
  }

  return async (authorization = '') => {
    const token = /^Bearer +([\w.~+/-]+=*)$/i.exec(authorization)?.[1];
    if (!token) return unauthorized(`send "Authorization: Bearer <token>", made for the audience ${audience}`, '');
    let subject: string | undefined;
    try {
      subject = await subjectOf(token);
    } catch (error) {
      // The sender is still a stranger, so only the log gets the cause.
      const cause = String(error instanceof Error ? error.message : error).replaceAll(token, '<token>');
      return { status: 503, detail: "the token could not be reviewed; the function's log says why", cause };
    }
    if (subject === undefined) {
      return unauthorized(
        `the token is invalid, expired or not for the audience ${audience}`,
        ', error="invalid_token"',
      );
    }
    if (subjects.some((allowed) => matches(allowed, subject))) return undefined;
    return { status: 403, detail: `${subject} is not in ZEROLOOP_OIDC_SUBJECTS` };
  };
}

async function review(home: Cluster, token: string, audience: string): Promise<string | undefined> {
  const { apiVersion, kind } = TOKEN_REVIEW;
  const { status } = (await home.request(
    { verb: 'create', kind: TOKEN_REVIEW, body: { apiVersion, kind, spec: { token, audiences: [audience] } } },
    AbortSignal.timeout(REVIEW_TIMEOUT_MS),
  )) as V1TokenReview;
  // An authenticator that knows nothing of audiences accepts the token and names none.
  return status?.authenticated === true && status.audiences?.includes(audience) ? status.user?.username : undefined;
}

/** Unverified, so it may only shorten the time for which a review is remembered. */
function expiryOf(token: string): number {
  try {
    const { exp } = JSON.parse(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString());
    return typeof exp === 'number' ? exp * 1000 : Number.POSITIVE_INFINITY;
  } catch {
    return Number.POSITIVE_INFINITY;
  }
}

function matches(allowed: string, subject: string): boolean {
  return allowed.endsWith('*') ? subject.startsWith(allowed.slice(0, -1)) : subject === allowed;
}

function unauthorized(detail: string, error: string): Refusal {
  return { status: 401, detail, headers: { 'www-authenticate': `Bearer realm="zeroloop"${error}` } };
}

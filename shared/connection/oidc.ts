import { readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import * as z from 'zod/mini';
import type { Issuer } from './credentials.ts';
import { exchange, textOf } from './exchange.ts';

const TIME_LIMIT_MS = 30_000;
const RENEW_EARLY_MS = 10_000;

const Discovery = z.object({ token_endpoint: z.string() });
const Grant = z.object({ id_token: z.string(), refresh_token: z.nullish(z.string()) });

/**
 * The `oidc` auth-provider. The library's own refresh throws before it sends anything, and knows neither the client
 * secret nor the provider's CA. Renewed tokens are kept in memory only.
 */
export function oidcIssuer(config: Record<string, unknown>, closed: AbortSignal): Issuer {
  const setting = (name: string): string => String(config[name] ?? '');
  let token = setting('id-token');
  let refreshToken = setting('refresh-token');

  async function ask<T>(schema: z.ZodMiniType<T>, url: string, options: RequestOptions, body?: string): Promise<T> {
    if (!url.startsWith('https://')) throw new Error('the OIDC provider must have an https:// URL');
    const caFile = setting('idp-certificate-authority');
    const caData = setting('idp-certificate-authority-data');
    const ca = caData ? Buffer.from(caData, 'base64') : caFile ? readFileSync(caFile) : undefined;
    const signal = AbortSignal.any([closed, AbortSignal.timeout(TIME_LIMIT_MS)]);
    const response = await exchange(new URL(url), { ...options, ca, agent: false, signal }, body);
    const answer = await textOf(response);
    try {
      return schema.parse(JSON.parse(answer));
    } catch {
      throw new Error(`the OIDC provider did not renew the token (it answered ${response.statusCode})`);
    }
  }

  async function renew(): Promise<void> {
    const issuer = setting('idp-issuer-url').replace(/\/$/, '');
    const { token_endpoint } = await ask(Discovery, `${issuer}/.well-known/openid-configuration`, {});
    const [id, secret] = [setting('client-id'), setting('client-secret')];
    const form = new URLSearchParams({ grant_type: 'refresh_token', refresh_token: refreshToken });
    if (!secret) form.set('client_id', id);
    const request = {
      method: 'POST',
      headers: { 'Content-Type': 'application/x-www-form-urlencoded' },
      auth: secret ? `${encodeURIComponent(id)}:${encodeURIComponent(secret)}` : undefined,
    };
    const grant = await ask(Grant, token_endpoint, request, form.toString());
    token = grant.id_token;
    refreshToken = grant.refresh_token ?? refreshToken;
  }

  return async (wasRefused) => {
    const hasExpired = expiryOf(token) <= Date.now();
    if (refreshToken && (hasExpired || wasRefused)) await renew();
    else if (hasExpired) throw new Error('the OIDC id-token is missing or has expired, and there is no refresh-token');
    return { token, expiresAt: expiryOf(token) };
  };
}

function expiryOf(token: string): number {
  try {
    const { exp } = JSON.parse(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString());
    return typeof exp === 'number' ? exp * 1000 - RENEW_EARLY_MS : 0;
  } catch {
    return 0;
  }
}

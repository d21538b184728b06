import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import * as z from 'zod/mini';
import type { Issuer } from './credentials.ts';
import type { Endpoint, ExecPlugin } from './endpoint.ts';

const TIME_LIMIT_MS = 30_000;

const text = z.nullish(z.string());
const ExecCredential = z.object({
  status: z.object({ token: text, clientCertificateData: text, clientKeyData: text, expirationTimestamp: text }),
});

/**
 * Runs a credential plugin. The library's runner sets no KUBERNETES_EXEC_INFO, has no time limit, and forgets a
 * credential that never expires. Nothing that the plugin prints reaches an error.
 */
export function execIssuer(plugin: ExecPlugin, cluster: Endpoint['cluster'], closed: AbortSignal): Issuer {
  return async () => {
    const status = statusIn(await run(plugin, cluster, closed));
    const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = status ?? {};
    const tls = cert && key ? { cert, key } : undefined;
    if (!token && !tls)
      throw new Error(`exec plugin ${plugin.command} printed no token and no certificate with its key`);
    const expiresAt = expirationTimestamp ? Date.parse(expirationTimestamp) : Number.POSITIVE_INFINITY;
    if (Number.isNaN(expiresAt)) throw new Error(`exec plugin ${plugin.command} printed a bad expirationTimestamp`);
    return { token: token ?? undefined, tls, expiresAt };
  };
}

function statusIn(output: string): z.infer<typeof ExecCredential>['status'] | undefined {
  try {
    return ExecCredential.parse(JSON.parse(output)).status;
  } catch {
    return undefined;
  }
}

function run(plugin: ExecPlugin, cluster: Endpoint['cluster'], signal: AbortSignal): Promise<string> {
  const env = {
    ...process.env,
    ...Object.fromEntries((plugin.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({
      apiVersion: plugin.apiVersion ?? 'client.authentication.k8s.io/v1',
      kind: 'ExecCredential',
      spec: { interactive: false, cluster: plugin.provideClusterInfo ? describe(cluster) : undefined },
    }),
  };
  return new Promise((resolve, reject) => {
    const options = { env, signal, timeout: TIME_LIMIT_MS, killSignal: 'SIGKILL' } as const;
    const child = execFile(plugin.command, plugin.args ?? [], options, (error, stdout) => {
      if (!error) return resolve(stdout);
      const cause = typeof error.code === 'number' ? `exit status ${error.code}` : (error.code ?? error.signal);
      const what = error.killed && !error.code ? `took over ${TIME_LIMIT_MS / 1000} s` : `failed (${cause})`;
      reject(new Error(`exec plugin ${plugin.command} ${what}; run it by hand to see why`));
    });
    child.stdin?.end();
  });
}

function describe(cluster: Endpoint['cluster']): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster.tlsServerName,
    'insecure-skip-tls-verify': cluster.skipTLSVerify,
    'certificate-authority-data': cluster.caFile ? readFileSync(cluster.caFile, 'base64') : cluster.caData,
    'proxy-url': cluster.proxyUrl,
    config: cluster.execConfig,
  };
}

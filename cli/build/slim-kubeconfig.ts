import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import type { Plugin } from 'esbuild';

const namespace = 'slim-kubeconfig';

/** What KubeConfig imports for jobs that shared/connection does itself: requests, proxies, exec plugins and OIDC. */
const UNUSED = /^(node-fetch|hpagent|socks-proxy-agent|\.\/(gen\/index|oidc_auth|exec_auth)\.js)$/;

const STAND_INS = `
  function absent() { throw new Error('this part of KubeConfig is left out of bundles'); }
  class Inactive { isAuthProvider() { return false; } }
  export { Inactive as ExecAuth, Inactive as OpenIDConnectAuth, absent as Headers, absent as createConfiguration,
    absent as ServerConfiguration, absent as SocksProxyAgent, absent as HttpProxyAgent, absent as HttpsProxyAgent };`;

/**
 * Gives the runtime a KubeConfig without the generated API models, which are megabytes. A function that imports
 * `@kubernetes/client-node` itself still gets the whole library.
 */
export const slimKubeConfig: Plugin = {
  name: namespace,
  setup(bundler): void {
    bundler.onResolve({ filter: /^@kubernetes\/client-node\/dist\/config\.js$/ }, ({ path, importer }) =>
      /shared[/\\]connection[/\\]/.test(importer)
        ? { path: createRequire(importer).resolve(path), namespace }
        : undefined,
    );
    bundler.onResolve({ filter: UNUSED, namespace }, () => ({ path: 'stand-ins', namespace }));
    bundler.onLoad({ filter: /^stand-ins$/, namespace }, () => ({ contents: STAND_INS }));
    bundler.onLoad({ filter: /config\.js$/, namespace }, async ({ path }) => ({
      contents: await readFile(path),
      resolveDir: dirname(path),
    }));
  },
};

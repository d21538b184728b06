// The two ways to a function: a URL, or the API server's proxy to Knative's activator.
import { messageOf } from '../../shared/api/errors.ts';
import type { HttpAnswer } from '../../shared/connection/connection.ts';
import { exchange, textOf } from '../../shared/connection/exchange.ts';
import { checkNamespace, type Flags, installedFunctions, openHome, pickInstalled } from '../kit/index.ts';
import { UsageError } from '../program.ts';
import { shellLine } from './curl.ts';

export interface RouteFlags extends Flags {
  url?: string;
  servingNamespace: string;
}

export interface Route {
  instance: string;
  /** Where curl would post. */
  url: string;
  /** What has to run before curl can. */
  prerequisite?: string;
  headers: Record<string, string>;
  post(headers: Record<string, string>, body: string, signal: AbortSignal): Promise<HttpAnswer>;
}

export async function routeTo(name: string, flags: RouteFlags): Promise<Route> {
  return flags.url === undefined ? viaActivator(name, flags) : direct(flags.url, flags.instance ?? name);
}

function direct(text: string, instance: string): Route {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw new UsageError('--url must start with http:// or https://');
  if (url.username || url.password) throw new UsageError('--url must not hold a user name or password');
  return {
    instance,
    url: url.href,
    headers: {},
    async post(headers, body, signal): Promise<HttpAnswer> {
      try {
        const response = await exchange(url, { method: 'POST', headers, signal }, body);
        return { status: response.statusCode ?? 0, body: await textOf(response) };
      } catch (error) {
        throw new Error(`cannot reach ${url.origin}: ${messageOf(error)}`);
      }
    },
  };
}

/**
 * The activator wakes the revision that two headers name, and holds the request until it is up. The revision's own
 * Service leads there too while it sleeps, but the API server does not proxy to another namespace's pods.
 */
async function viaActivator(name: string, flags: RouteFlags): Promise<Route> {
  checkNamespace('--serving-namespace', flags.servingNamespace);
  const home = openHome(flags);
  const installed = pickInstalled(await installedFunctions(home), name, flags.instance);
  if (!installed) {
    throw new Error(`${name} is not installed in the namespace ${home.namespace}; give --zeroloop-namespace or --url`);
  }
  if (!installed.revision) throw new Error(`${name} has no revision that is ready; run zeroloop doctor`);
  const path = `/api/v1/namespaces/${flags.servingNamespace}/services/activator-service:http/proxy/`;
  const choice = (['kubeconfig', 'context'] as const).flatMap((flag) =>
    flags[flag] ? `--${flag}=${flags[flag]}` : [],
  );
  return {
    instance: installed.instance,
    url: `http://127.0.0.1:8001${path}`,
    prerequisite: shellLine(['kubectl', 'proxy', ...choice]),
    headers: { 'knative-serving-namespace': home.namespace, 'knative-serving-revision': installed.revision },
    post: (headers, body, signal) =>
      home.connection.send({ method: 'POST', path, headers, body, signal }).catch((error) => {
        throw new Error(`cannot reach the API server: ${messageOf(error)}`);
      }),
  };
}

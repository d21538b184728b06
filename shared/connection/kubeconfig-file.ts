import { readFileSync } from 'node:fs';
// The Kubernetes client depends on js-yaml, so a function pays nothing more for it. The command uses `yaml`, which can
// read and write YAML 1.1 and 64-bit integers, as manifests need.
import { load, YAMLException } from 'js-yaml';
import * as z from 'zod/mini';
import { codeOf } from './endpoint.ts';

const text = z.nullish(z.string());
const texts = z.nullish(z.array(z.string()));
const flag = z.nullish(z.boolean());

const Cluster = z.object({
  server: text,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': flag,
  'tls-server-name': text,
  'proxy-url': text,
  extensions: z.nullish(z.array(z.object({ name: text, extension: z.optional(z.unknown()) }))),
});

const User = z.object({
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  as: text,
  'as-uid': text,
  'as-groups': texts,
  'as-user-extra': z.nullish(z.record(z.string(), z.array(z.string()))),
  'auth-provider': z.nullish(z.object({ name: z.string(), config: z.nullish(z.record(z.string(), z.unknown())) })),
  exec: z.nullish(
    z.object({
      command: z.string(),
      apiVersion: text,
      args: texts,
      env: z.nullish(z.array(z.object({ name: z.string(), value: z.string() }))),
      provideClusterInfo: flag,
      interactiveMode: text,
    }),
  ),
});

const Context = z.object({ cluster: text, user: text, namespace: text });

const Kubeconfig = z.object({
  'current-context': text,
  clusters: z.nullish(z.array(z.object({ name: z.string(), cluster: z.nullish(Cluster) }))),
  users: z.nullish(z.array(z.object({ name: z.string(), user: z.nullish(User) }))),
  contexts: z.nullish(z.array(z.object({ name: z.string(), context: z.nullish(Context) }))),
});

export type KubeconfigFile = z.infer<typeof Kubeconfig> & { path: string };

/** Errors say where the fault is, never what stands there. */
export function readKubeconfig(path: string): KubeconfigFile {
  const parsed = Kubeconfig.safeParse(documentAt(path) ?? {});
  if (parsed.success) return { ...parsed.data, path };
  const field = parsed.error.issues[0]?.path.join('.') || 'the document';
  throw new Error(`kubeconfig ${path}: ${field} is missing or has the wrong type`);
}

function documentAt(path: string): unknown {
  try {
    return parse(readFileSync(path, 'utf8'));
  } catch (error) {
    if (!(error instanceof YAMLException)) throw new Error(`kubeconfig ${path} cannot be read (${codeOf(error)})`);
    throw new Error(
      `kubeconfig ${path} is not one valid YAML document${error.mark ? ` (line ${error.mark.line + 1})` : ''}`,
    );
  }
}

function parse(source: string): unknown {
  try {
    // A bundle compiles the YAML parser only when it is called.
    return JSON.parse(source);
  } catch {
    return load(source);
  }
}

import * as z from 'zod/mini';
import { returned, writeObject } from '../objects.ts';
import { propertiesReader } from '../properties.ts';
import type { StepAction, StepResult, StepType } from '../step.ts';

const DOCKER_HUB = 'https://index.docker.io/v1/';

export const export2secret: StepType = {
  plan(step): StepAction {
    const text = z.optional(z.string());
    const Properties = z.strictObject({
      secretName: z.string().check(z.minLength(1)),
      namespace: text,
      type: text,
      data: z.optional(z.record(z.string(), z.string())),
      cluster: text,
      kind: z.optional(z.enum(['generic', 'docker-registry'])),
      dockerRegistry: z.optional(z.strictObject({ username: z.string(), password: z.string(), server: text })),
    });
    const read = propertiesReader(Properties, step);
    return {
      async run(tools): Promise<StepResult> {
        const { secretName: name, namespace, type, data, cluster, kind, dockerRegistry } = read(tools.properties);
        const isForRegistry = kind === 'docker-registry';
        const stringData = { ...data, ...(isForRegistry && dockerRegistry && dockerConfig(dockerRegistry)) };
        const secret = {
          apiVersion: 'v1',
          kind: 'Secret',
          metadata: { name, namespace: namespace || tools.app.metadata.namespace },
          ...((type || isForRegistry) && { type: type || 'kubernetes.io/dockerconfigjson' }),
          ...(Object.keys(stringData).length > 0 && { stringData }),
        };
        const live = await writeObject(secret, cluster, step.path, tools);
        return {
          state: 'succeeded',
          fields: () => ({ secret: { data: stringData, apply: returned({ value: live }) } }),
        };
      },
    };
  },
};

function dockerConfig(login: {
  username: string;
  password: string;
  server?: string | undefined;
}): Record<string, string> {
  const { username, password, server = DOCKER_HUB } = login;
  const auth = Buffer.from(`${username}:${password}`).toString('base64');
  return { '.dockerconfigjson': JSON.stringify({ auths: { [server]: { username, password, auth } } }) };
}

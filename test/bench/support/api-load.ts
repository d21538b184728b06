import type { TestCluster } from '../../../cli/testing/index.ts';

export interface ApiLoad {
  calls: number;
  /** Those that were sent to the caller. */
  objectsRead: number;
}

/**
 * What the API server's own metrics have counted so far for these resources, watches aside. A proxy would take the
 * processor from what is measured.
 */
export async function apiLoad({ connection }: TestCluster, resources: string[]): Promise<ApiLoad> {
  const { body } = await connection.send({ method: 'GET', path: '/metrics' });
  const lines = body.split('\n').filter((line) => resources.includes(/\bresource="([a-z]+)/.exec(line)?.[1] ?? ''));
  const sum = (pattern: RegExp): number =>
    lines.filter((line) => pattern.test(line)).reduce((total, line) => total + Number(line.split(' ').at(-1)), 0);
  return {
    calls: sum(/^apiserver_request_total\{(?!.*verb="WATCH")/),
    objectsRead:
      sum(/^apiserver_request_total\{code="200".*verb="GET"/) +
      sum(/^apiserver_(storage|cache)_list_returned_objects_total\{/),
  };
}

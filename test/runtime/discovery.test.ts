import { expect, test } from 'vitest';
import { createApi } from '../../shared/api/client.ts';
import { ApiError } from '../../shared/index.ts';

const serving = (kind, name, singularName = '') => ({ resources: [{ kind, name, singularName, namespaced: true }] });
const groupOf = (preferred, ...others) => ({
  preferredVersion: { groupVersion: preferred },
  versions: [...others, preferred].map((groupVersion) => ({ groupVersion })),
});
const PAGES = {
  '/api/v1': serving('Service', 'services'),
  '/apis': { groups: [groupOf('down.io/v1'), groupOf('a.io/v2', 'a.io/v1'), groupOf('b.io/v1')] },
  '/apis/a.io': groupOf('a.io/v2', 'a.io/v1'),
  '/apis/a.io/v1': serving('Mouse', 'mice'),
  '/apis/a.io/v2': serving('Mouse', 'mice', 'rodent'),
  '/apis/b.io': groupOf('b.io/v1'),
  '/apis/b.io/v1': serving('Service', 'services'),
};

function open() {
  const asked = [];
  const cluster = {
    request: () => Promise.reject(new ApiError(404, {})),
    async describe(path) {
      asked.push(path);
      if (!PAGES[path]) throw new ApiError(path.includes('down') ? 503 : 404, {});
      return PAGES[path];
    },
  };
  return { api: createApi({ cluster }), asked };
}

test.each([
  [{ resource: 'Service' }, 'v1'],
  [{ resource: 'services', group: 'b.io' }, 'b.io/v1'],
  [{ resource: 'mice' }, 'a.io/v2'],
  [{ resource: 'rodent', group: 'a.io' }, 'a.io/v2'],
  [{ resource: 'mouse', group: 'a.io' }, 'a.io/v1'],
  [{ resource: 'mice', group: 'b.io' }, undefined],
  [{ resource: 'mice', group: 'absent.io' }, undefined],
])('%j is found in %s', async (name, apiVersion) => {
  expect((await open().api.discoverResource(name))?.apiVersion).toBe(apiVersion);
});

test('a resource is not called absent while a group is down', () =>
  expect(open().api.discoverResource({ resource: 'cats' })).rejects.toMatchObject({ code: 503 }));

test('a hit is remembered until its kind goes missing, and an impossible group is not asked for', async () => {
  const { api, asked } = open();
  const kind = await api.discoverResource({ resource: 'mice' });
  asked.length = 0;
  await api.discoverResource({ resource: 'mice' });
  await api.discoverResource({ resource: 'mice', group: 'a.io/v1?x' });
  expect(asked).toEqual([]);
  await expect(api.list(kind)).rejects.toMatchObject({ code: 404 });
  await api.discoverResource({ resource: 'mice' });
  expect(asked).toContain('/apis/a.io/v2');
});

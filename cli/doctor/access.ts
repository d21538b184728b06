import type { V1ResourceAttributes, V1SubjectAccessReviewStatus } from '@kubernetes/client-node';
import type { Api } from '../../shared/api/api.ts';
import { eachAtOnce } from '../../shared/at-once.ts';
import type { Rule } from '../manifests/rbac.ts';
import { AccessReview, SelfAccessReview } from './kinds.ts';

export interface Account {
  name: string;
  namespace: string;
}

export interface Need {
  rules: Rule[];
  /** Default: everywhere. */
  namespace?: string | undefined;
}

/** The rights that `account`, or else the caller, lacks, such as `get, list works.multicluster.x-k8s.io in hub`. */
export async function missingRights(api: Api, needs: Need[], account?: Account): Promise<string[]> {
  const questions = needs.flatMap(questionsOf);
  const refused = new Set<V1ResourceAttributes>();
  await eachAtOnce(questions, async (question) => {
    if (!(await isAllowed(api, question, account))) refused.add(question);
  });
  const verbs = new Map<string, Set<string | undefined>>();
  for (const { verb, group, resource, subresource, name, namespace } of questions.filter((q) => refused.has(q))) {
    const parts = [resource, group && `.${group}`, subresource && `/${subresource}`, name && ` ${name}`];
    const what = [...parts, namespace && ` in ${namespace}`].filter(Boolean).join('');
    verbs.set(what, (verbs.get(what) ?? new Set<string | undefined>()).add(verb));
  }
  return [...verbs].map(([what, lacking]) => `${[...lacking].join(', ')} ${what}`);
}

function questionsOf({ rules, namespace = '' }: Need): V1ResourceAttributes[] {
  return rules.flatMap(({ apiGroups: [group = ''], resources, resourceNames: [name = ''] = [], verbs }) =>
    resources.flatMap((path) => {
      const [resource = '', subresource = ''] = path.split('/');
      return verbs.map((verb) => ({ verb, group, resource, subresource, name, namespace }));
    }),
  );
}

async function isAllowed(api: Api, resourceAttributes: V1ResourceAttributes, account?: Account): Promise<boolean> {
  const who = account && {
    user: `system:serviceaccount:${account.namespace}:${account.name}`,
    groups: ['system:authenticated', 'system:serviceaccounts', `system:serviceaccounts:${account.namespace}`],
  };
  const review = { metadata: { name: '' }, spec: { ...who, resourceAttributes } };
  const { status } = await api.create(who ? AccessReview : SelfAccessReview, review);
  return (status as V1SubjectAccessReviewStatus).allowed;
}

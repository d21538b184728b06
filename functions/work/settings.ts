import { isDnsLabel, isDnsSubdomain, type OtherCluster, type Setting } from 'zeroloop';
import * as z from 'zod/mini';

export const DefaultPolicy: Setting<'Delete' | 'Orphan' | undefined> = {
  variable: 'ZEROLOOP_WORK_DELETION_POLICY',
  schema: z.optional(z.enum(['Delete', 'Orphan'])),
};

function isAccount(text: string): boolean {
  const [namespace = '', name = '', ...rest] = text.split('/');
  return isDnsLabel(namespace) && isDnsSubdomain(name) && rest.length === 0;
}

/** The account's user name. */
export const Executor: Setting<string | undefined> = {
  variable: 'ZEROLOOP_WORK_SERVICE_ACCOUNT',
  schema: z.optional(
    z.pipe(
      z.string().check(z.refine(isAccount, 'must be namespace/name, such as delivery/deployer')),
      z.transform((account) => `system:serviceaccount:${account.replace('/', ':')}`),
    ),
  ),
};

/** The spoke as ourselves, for the ledger. */
export const Spoke: OtherCluster = { variable: 'ZEROLOOP_SPOKE_KUBECONFIG' };

/** The spoke as whoever delivers the manifests. */
export const SpokeAsExecutor: OtherCluster = { ...Spoke, impersonate: Executor };

import type { OtherCluster, Setting } from 'zeroloop';
import * as z from 'zod/mini';

export const DefaultPolicy: Setting<'Delete' | 'Orphan' | undefined> = {
  variable: 'ZEROLOOP_WORK_DELETION_POLICY',
  schema: z.optional(z.enum(['Delete', 'Orphan'])),
};

const NAMESPACE_AND_NAME = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?\/[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$/;

/** The account's user name. */
export const Executor: Setting<string | undefined> = {
  variable: 'ZEROLOOP_WORK_SERVICE_ACCOUNT',
  schema: z.optional(
    z.pipe(
      z.string().check(z.regex(NAMESPACE_AND_NAME, 'must be namespace/name, such as delivery/deployer')),
      z.transform((account) => `system:serviceaccount:${account.replace('/', ':')}`),
    ),
  ),
};

/** The spoke as ourselves, for the ledger. */
export const Spoke: OtherCluster = { variable: 'ZEROLOOP_SPOKE_KUBECONFIG' };

/** The spoke as whoever delivers the manifests. */
export const SpokeAsExecutor: OtherCluster = { ...Spoke, impersonate: Executor };

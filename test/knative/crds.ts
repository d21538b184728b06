import { realCrds } from '../../cli/cluster/index.ts';
import { ApiServerSource, Broker, Service, Trigger } from '../../cli/doctor/kinds.ts';

export const KNATIVE_KINDS = [Service, Trigger, ApiServerSource, Broker];

/** Knative's own under ZEROLOOP_TEST_CRDS, or else stand-ins that take any field. */
export function knativeCrds() {
  const standIns = KNATIVE_KINDS.map(({ apiVersion, kind, plural }) => {
    const [group, name] = apiVersion.split('/');
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const versions = [{ name, served: true, storage: true, subresources: { status: {} }, schema }];
    return {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.${group}` },
      spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
    };
  });
  return process.env.ZEROLOOP_TEST_CRDS ? realCrds(standIns.map(({ metadata }) => metadata.name)) : standIns;
}

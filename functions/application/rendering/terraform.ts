import { isRecord, type KubeObject } from 'zeroloop';
import type { Terraform } from '../definitions/index.ts';
import { ApplicationError } from '../model.ts';
import type { Fields } from './tree.ts';

/** Other fields of a Configuration's `spec`. KubeVela gives a property of such a name to both it and the module. */
const ALSO_IN_SPEC = [
  'gitRef',
  'backend',
  'path',
  'JobEnv',
  'inlineCredentials',
  'deleteResource',
  'terraformCredentialsSecretReference',
  'terraformRCConfigMapReference',
  'terraformCredentialsHelperConfigMapReference',
];

interface Module {
  label: string;
  definition: KubeObject;
  terraform: Terraform;
  properties: Fields;
  namespace: string;
}

/** The workload of a component whose definition is a Terraform module. */
export function terraformConfiguration({ label, definition, terraform, properties, namespace }: Module): Fields {
  const { configuration, type = 'hcl', path } = terraform;
  const field = `${label}: definition "${definition.metadata.name}": spec.schematic.terraform`;
  if (!configuration) throw new ApplicationError(`${field}.configuration: is empty`);
  if (type !== 'hcl' && type !== 'remote') throw new ApplicationError(`${field}.type: must be hcl or remote`);

  const { writeConnectionSecretToRef, providerRef, gitCredentialsSecretReference, ...others } = properties;
  const { customRegion, forceDelete, ...variable } = others;
  const secret = writeConnectionSecretToRef ?? terraform.writeConnectionSecretToRef;
  if (secret !== undefined && !isRecord(secret)) {
    throw new ApplicationError(`${label}: parameter.writeConnectionSecretToRef: must be an object with a name`);
  }
  const spec = {
    ...Object.fromEntries(ALSO_IN_SPEC.map((name) => [name, properties[name]])),
    ...(type === 'hcl' ? { hcl: configuration } : { remote: configuration, path }),
    writeConnectionSecretToRef: secret && { ...secret, namespace: secret.namespace || namespace },
    providerRef: providerRef ?? terraform.providerRef,
    gitCredentialsSecretReference: gitCredentialsSecretReference ?? terraform.gitCredentialsSecretReference,
    customRegion,
    forceDelete,
    variable,
  };
  return {
    apiVersion: 'terraform.core.oam.dev/v1beta2',
    kind: 'Configuration',
    metadata: { annotations: definition.metadata.annotations ?? {} },
    spec: Object.fromEntries(Object.entries(spec).filter(([, value]) => value !== undefined && value !== null)),
  };
}

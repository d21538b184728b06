export { installAccount, installRbac } from './accounts.ts';
export {
  type ControlPlane,
  type ControlPlaneOptions,
  type ServiceAccount,
  startControlPlane,
} from './control-plane.ts';
export { type Crd, crdsOf, realCrds } from './crds.ts';
export { certificateUser } from './kubeconfig.ts';
export { type Child, makeTempFolder, startChild } from './processes.ts';
export { CLUSTER_PROGRAMS, findPrograms, programSettings } from './programs.ts';
export { listenOnLoopback } from './servers.ts';

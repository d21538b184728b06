export { installAccount, installRbac } from './accounts.ts';
export { type ControlPlane, startControlPlane } from './control-plane.ts';
export { crdsOf, realCrds } from './crds.ts';
export { certificateUser } from './kubeconfig.ts';
export { makeTempFolder, startChild } from './processes.ts';
export { CLUSTER_PROGRAMS, findPrograms, programSettings } from './programs.ts';
export { listenOnLoopback } from './servers.ts';

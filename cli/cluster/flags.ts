// The servers run in the control plane's folder, so file names are relative. etcd has no authentication, and a socket
// in that private folder keeps other users out. etcd 3.4 wants a socket's name to look like host:port.
const ETCD_CLIENTS = 'unix://etcd:1';
const ETCD_PEERS = 'unix://etcd:2';

export const ETCD_SOCKET = 'etcd:1';

export const ETCD_FLAGS = [
  '--data-dir=etcd-data',
  `--listen-client-urls=${ETCD_CLIENTS}`,
  `--advertise-client-urls=${ETCD_CLIENTS}`,
  `--listen-peer-urls=${ETCD_PEERS}`,
  `--initial-advertise-peer-urls=${ETCD_PEERS}`,
  `--initial-cluster=default=${ETCD_PEERS}`,
  '--enable-grpc-gateway=false',
  '--unsafe-no-fsync',
  // A lone member still waits out an election at start.
  '--heartbeat-interval=20',
  '--election-timeout=100',
];

export function apiServerFlags(port: number): string[] {
  return [
    `--etcd-servers=${ETCD_CLIENTS}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    `--secure-port=${port}`,
    '--tls-cert-file=server.crt',
    '--tls-private-key-file=server.key',
    '--client-ca-file=ca.crt',
    '--authorization-mode=RBAC',
    '--enable-admission-plugins=OwnerReferencesPermissionEnforcement',
    // It refuses every Pod until a controller has made the namespace's default account.
    '--disable-admission-plugins=ServiceAccount',
    '--service-account-issuer=https://kubernetes.default.svc',
    '--service-account-key-file=tokens.key',
    '--service-account-signing-key-file=tokens.key',
    '--service-cluster-ip-range=10.96.0.0/16',
    '--endpoint-reconciler-type=none',
    '--enable-priority-and-fairness=false',
    '--profiling=false',
    // Saves a cache for every kind, and with it the watches that etcd 3.4 fails to start on a quiet kind.
    '--watch-cache=false',
  ];
}

export function controllerManagerFlags(kubeconfig: string, controllers: string[]): string[] {
  return [
    `--kubeconfig=${kubeconfig}`,
    `--controllers=${controllers.join(',')}`,
    '--secure-port=0',
    '--leader-elect=false',
    '--service-account-private-key-file=tokens.key',
    '--root-ca-file=ca.crt',
    // Its default is a folder under /usr, which it would create.
    '--flex-volume-plugin-dir=volume-plugins',
    '--kube-api-qps=200',
    '--kube-api-burst=400',
  ];
}

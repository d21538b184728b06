import { installFromConda } from './conda.ts';
import { type Download, download } from './download.ts';

export type Program = 'etcd' | 'kube-apiserver' | 'kube-controller-manager' | 'kubectl' | 'cue';

/** One way to get some programs. */
export interface Release {
  /** Its folder in the cache. A new version needs a new name. */
  name: string;
  programs: Program[];
  /** Puts the programs in `<folder>/bin`. `scratch` is thrown away afterwards. */
  install(folder: string, scratch: string, report: (line: string) => void): Promise<void>;
}

const CONDA_KUBERNETES = '1.34.3';
/** The only archive in which the Kubernetes project ships an API server for macOS too. It has its own versions. */
const ENVTEST = '1.34.1';
const CUE = '0.16.1';

/** From envtest-releases.yaml in kubernetes-sigs/controller-tools. */
const ENVTEST_SHA512: Record<string, string> = {
  'linux-amd64':
    'c5e7c237ae18a8c65d0df1214b864ecd19aa9ff4f1383dbd477c202546d778c0f74efe15750ec38f57d8de26ba17cd62f404446cdd3c975399a5d4589de35cdd',
  'linux-arm64':
    'bf13d2456183e66d084e28e1c9eed6a408fb77a06d8d1fd0461a7d9bc0c90b63d29ea67870b28f80d1f992acb026007d6f43987753c859c81d6a78bc1ca2c903',
  'darwin-amd64':
    'd9e0464dc1708c36ab41147b5e364c8b8e201eafc14c299dcbe58ebeaa82c651b8e834647167a951ded8c6d08c616aadbae1673a54743f9c8fa15a278c78c0c0',
  'darwin-arm64':
    '43d7c10b74100d20044df7c73be03e26f8243a9cb7c1d3035e581ee7bb0c7ffcaf759b9e182186b5bb2f47d1608835414ca443181a02d9ecb6c9cf04b43e3809',
};

const CUE_SHA256: Record<string, string> = {
  'linux-amd64': '5d644c1305a2b86504c8dcd2ec829cf5b4999efc2cf51ee375624e0455f774ae',
  'linux-arm64': '3cc715a9e969f87b93c4fa34cfaef5388b93e96efa20b248e8ad6826abd25a83',
  'darwin-amd64': '97b0d78e4c5ee49ff72145fd6ef4f4bab0bb332d55f29660de3fec2af5ec96a9',
  'darwin-arm64': 'a72b0cddb377c52d1b003bed9a335d893b70cd75a182cd5e3fee8bae30ddb6d6',
};

/** In order of preference: conda-forge through `conda`, if there is such a program, then the makers' own downloads. */
export function releasesFor(conda: string | undefined, os: string, cpu: string): Release[] {
  const arch = cpu === 'x64' ? 'amd64' : cpu;
  const platform = `${os}-${arch}`;
  const releases: Release[] = [];
  const addConda = (name: string, programs: Program[], packages: string[]): void => {
    if (!conda) return;
    const install: Release['install'] = (folder, scratch) =>
      installFromConda(conda, packages, programs, folder, scratch);
    releases.push({ name: `conda-forge-${name}-${platform}`, programs, install });
  };
  const addDownload = (name: string, programs: Program[], file: Download): void => {
    releases.push({ name: `${name}-${platform}`, programs, install: (...args) => download(file, ...args) });
  };

  addConda(
    `kubernetes-${CONDA_KUBERNETES}`,
    ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl'],
    [`kubernetes-server=${CONDA_KUBERNETES}`, `kubernetes-client=${CONDA_KUBERNETES}`, 'etcd'],
  );
  addConda(`cue-${CUE}`, ['cue'], [`cue=${CUE}`]);

  const [sha512, sha256] = [ENVTEST_SHA512[platform], CUE_SHA256[platform]];
  if (sha512) {
    const programs: Program[] = ['etcd', 'kube-apiserver', 'kubectl'];
    const tag = `envtest-v${ENVTEST}`;
    addDownload(`envtest-${ENVTEST}`, programs, {
      url: `https://github.com/kubernetes-sigs/controller-tools/releases/download/${tag}/${tag}-${platform}.tar.gz`,
      checksum: { algorithm: 'sha512', hex: sha512 },
      members: programs.map((program) => `controller-tools/envtest/${program}`),
    });
  }
  if (os === 'linux') {
    const url = `https://dl.k8s.io/release/v${ENVTEST}/bin/linux/${arch}/kube-controller-manager`;
    addDownload(`kube-controller-manager-${ENVTEST}`, ['kube-controller-manager'], {
      url,
      checksum: { algorithm: 'sha256', url: `${url}.sha256` },
    });
  }
  if (sha256) {
    addDownload(`cue-${CUE}`, ['cue'], {
      url: `https://github.com/cue-lang/cue/releases/download/v${CUE}/cue_v${CUE}_${os}_${arch}.tar.gz`,
      checksum: { algorithm: 'sha256', hex: sha256 },
      members: ['cue'],
    });
  }
  return releases;
}

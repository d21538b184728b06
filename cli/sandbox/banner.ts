import { shellLine } from '../send/curl.ts';
import type { Subject } from './converge.ts';

export interface Banner {
  kubeconfig: string;
  kubectl: string;
  /** By function name, and the Broker's. */
  urls: [name: string, url: string][];
  subjects: Subject[];
}

/** What a person needs to use the sandbox from another terminal. Each command stands on one line, to be copied. */
export function bannerText({ kubeconfig, kubectl, urls, subjects }: Banner): string {
  const width = Math.max(...urls.map(([name]) => name.length));
  const kinds = new Set(subjects.map(({ object }) => object.kind.toLowerCase()));
  const [subject] = subjects;
  const url = (urls.find(([name]) => name === subject?.function) ?? urls[0])?.[1];
  const type = subject ? 'dev.zeroloop.reconcile' : 'dev.zeroloop.sweep';
  const headers = [
    'ce-specversion: 1.0',
    'ce-id: 1',
    'ce-source: curl',
    `ce-type: ${type}`,
    'accept: application/json',
  ];
  const data = subject ? { name: subject.object.name, namespace: subject.object.namespace } : {};
  // A proxy in the user's environment could not reach this machine's loopback.
  const curl = ['curl', '-sS', '--noproxy', '127.0.0.1', `${url}`, ...headers.flatMap((header) => ['-H', header])];
  return `
The sandbox is up. In another terminal:

  export KUBECONFIG=${shellLine([kubeconfig])}
  ${shellLine([kubectl])} get ${[...kinds, 'pingsource'].join(',')} --all-namespaces

Wake a function by hand:

  ${shellLine([...curl, '-d', JSON.stringify(data)])}

${urls.map(([name, address]) => `  ${name.padEnd(width)}  ${address}`).join('\n')}
`;
}

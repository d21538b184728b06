// Semantic versions, as definitions give them in `spec.version`.
const VERSION = /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-([\da-z-]+(?:\.[\da-z-]+)*))?$/;

interface Version {
  numbers: bigint[];
  prerelease: string | undefined;
}

/** `v1.2` is `1.2.0`. `undefined` for what is no version, or could not be part of an object's name. */
export function fullVersion(text: string): string | undefined {
  const version = parse(text);
  return version && [version.numbers.join('.'), ...(version.prerelease ? [version.prerelease] : [])].join('-');
}

/** The highest of the versions that begin with the parts of `partial`. */
export function newestMatch(partial: string, candidates: string[]): string | undefined {
  const matches = candidates.flatMap((text) => {
    const version = text.startsWith(`${partial}.`) && parse(text);
    return version ? [{ text, version }] : [];
  });
  return matches.sort((a, b) => compare(a.version, b.version)).at(-1)?.text;
}

function parse(text: string): Version | undefined {
  const [, major, minor = '0', patch = '0', prerelease] = VERSION.exec(text) ?? [];
  return major ? { numbers: [major, minor, patch].map(BigInt), prerelease } : undefined;
}

function compare(a: Version, b: Version): number {
  // A release follows its pre-releases.
  const partsOf = ({ numbers, prerelease }: Version): (bigint | string)[] => [
    ...numbers,
    prerelease ? 0n : 1n,
    ...(prerelease?.split('.') ?? []).map((part) => (/^\d+$/.test(part) ? BigInt(part) : part)),
  ];
  const [ours, theirs] = [partsOf(a), partsOf(b)];
  const at = ours.findIndex((part, index) => part !== theirs[index]);
  const [one, other] = [ours[at], theirs[at]];
  if (one === undefined || other === undefined) return ours.length - theirs.length;
  if (typeof one !== typeof other) return typeof one === 'bigint' ? -1 : 1;
  return one < other ? -1 : 1;
}

// The merge happens here, not in the server. Each write is guarded by the version that was read, so a JSON merge patch
// with whole lists does what a strategic one would, and also copes with keys that repeat, as port 53 does.
import { isRecord, isSameJson } from 'zeroloop';
import { BY_VALUE, isBuiltIn, isUnionAt, mergeKeyAt } from './merge-keys.ts';

type Fields = Record<string, unknown>;

/** `undefined` inside a custom kind, of whose fields we know nothing. */
type Path = string | undefined;

const QUANTITIES = /\.(limits|requests|hard)\.|\.sizeLimit$/;
const DECIMAL_POWERS: Record<string, number> = { m: -3, '': 0, k: 3, M: 6, G: 9, T: 12 };

/** The merge patch that gives `live` what is `desired`, drops what only `original` had, and leaves all else. */
export function threeWayPatch(
  original: Fields | undefined,
  desired: Fields & { apiVersion: string; kind: string },
  live: Fields,
  adjust: (merged: Fields) => Fields = (merged) => merged,
): Fields | undefined {
  const path = isBuiltIn(desired.apiVersion) ? desired.kind : undefined;
  return difference(live, adjust(mergeFields(original ?? {}, desired, live, path)));
}

function merge(original: unknown, desired: unknown, live: unknown, path: Path): unknown {
  if (isRecord(desired)) {
    const merged = mergeFields(isRecord(original) ? original : {}, desired, isRecord(live) ? live : {}, path);
    if (!path || !isUnionAt(path) || isSameJson(merged, live)) return merged;
    return Object.fromEntries(Object.entries(merged).filter(([key]) => Object.hasOwn(desired, key)));
  }
  if (!path) return desired;
  if (!Array.isArray(desired)) return QUANTITIES.test(path) && isSameQuantity(desired, live) ? live : desired;
  const key = mergeKeyAt(path);
  const merged = key === undefined ? desired : mergeList(listOf(original), desired, listOf(live), path, key);
  // The server stores no empty list.
  return merged.length === 0 && listOf(live).length === 0 ? live : merged;
}

function mergeFields(original: Fields, desired: Fields, live: Fields, path: Path): Fields {
  const [before, wanted, merged] = [mapOf(original), mapOf(desired), mapOf(live)];
  for (const key of new Set([...before.keys(), ...wanted.keys()])) {
    const inner = path && `${path}.${key}`;
    const value = wanted.get(key) ?? (wanted.has(key) ? undefined : emptied(key, merged.get(key), inner));
    if (isEmptyMap(key, value, path) && !merged.has(key)) continue;
    if (value !== undefined) merged.set(key, merge(before.get(key), value, merged.get(key), inner));
    else if (merged.get(key) !== null) merged.delete(key);
  }
  return Object.fromEntries(merged);
}

/** The server stores no empty map of these, while an empty struct can mean something. */
function isEmptyMap(key: string, value: unknown, path: Path): boolean {
  return (
    (key === 'annotations' || (path !== undefined && /^(labels|data|nodeSelector)$/.test(key))) && isSameJson(value, {})
  );
}

/** When the manifest drops a collection that others add to, only our own entries go. */
function emptied(key: string, live: unknown, path: Path): unknown {
  if (isRecord(live) && path && /^(metadata|labels|annotations)$/.test(key)) return {};
  return Array.isArray(live) && path && mergeKeyAt(path) !== undefined ? [] : undefined;
}

/** In the manifest's order. An element that someone else added stays behind the one that it followed. */
function mergeList(original: unknown[], desired: unknown[], live: unknown[], path: string, key: string): unknown[] {
  const [before, wanted, present] = [byKey(original, key), byKey(desired, key), byKey(live, key)];
  const followers = new Map<string | undefined, unknown[]>();
  let leader: string | undefined;
  for (const [id, element] of present) {
    // A further element with one of our keys would override ours, so it is drift.
    const isTheirs = !before.has(id) && !wanted.has(id.trimEnd());
    if (wanted.has(id)) leader = id;
    else if (isTheirs) followers.set(leader, [...(followers.get(leader) ?? []), element]);
  }
  return [
    ...(followers.get(undefined) ?? []),
    ...[...wanted].flatMap(([id, element]) => [
      merge(before.get(id), element, present.get(id), path),
      ...(followers.get(id) ?? []),
    ]),
  ];
}

/** Elements that share a key are told apart by protocol, and then by position. */
function byKey(list: unknown[], key: string): Map<string, unknown> {
  const elements = new Map<string, unknown>();
  for (const element of list) {
    let id = key === BY_VALUE || !isRecord(element) ? String(element) : `${element[key]} ${element.protocol || 'TCP'}`;
    while (elements.has(id)) id += '\n';
    elements.set(id, element);
  }
  return elements;
}

function difference(live: Fields, merged: Fields): Fields | undefined {
  const [from, to] = [mapOf(live), mapOf(merged)];
  const patch = new Map<string, unknown>();
  for (const key of new Set([...from.keys(), ...to.keys()])) {
    const [was, is] = [from.get(key), to.get(key)];
    if (!isSameJson(was, is)) patch.set(key, isRecord(was) && isRecord(is) ? difference(was, is) : (is ?? null));
  }
  return patch.size > 0 ? Object.fromEntries(patch) : undefined;
}

/** The server rewrites `0.5` as `500m`. */
function isSameQuantity(a: unknown, b: unknown): boolean {
  return typeof b === 'string' && amountOf(a) === amountOf(b);
}

function amountOf(quantity: unknown): number {
  const [, digits, binary, decimal = ''] = /^([\d.]+)(?:([KMGT])i|([mkMGT]))?$/.exec(String(quantity)) ?? [];
  if (binary) return Number(digits) * 1024 ** ('KMGT'.indexOf(binary) + 1);
  return Number(`${digits}e${DECIMAL_POWERS[decimal]}`);
}

/** A key may be called `constructor`. */
function mapOf(fields: Fields): Map<string, unknown> {
  return new Map(Object.entries(fields).filter(([, value]) => value !== undefined));
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

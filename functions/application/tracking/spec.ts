import { isRecord, isSameJson } from 'zeroloop';

/** Whether two Application specs say the same, though one may have been through KubeVela's Go types. */
export function isSameSpec(a: unknown, b: unknown): boolean {
  return isSameJson(essenceOf(a), essenceOf(b));
}

/** Go leaves empty fields out, and names a policy that has no name. `properties` is the user's own data. */
function essenceOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(essenceOf);
  if (!isRecord(value)) return value;
  const fields = Object.entries(value)
    .filter(([key, inner]) => key !== 'name' || !/[-:]auto-gen[-:]\d+$/.test(String(inner)))
    .map(([key, inner]) => [key, key === 'properties' ? inner : essenceOf(inner)] as const);
  return Object.fromEntries(
    fields.filter(([, inner]) => inner && (typeof inner !== 'object' || Object.keys(inner).length > 0)),
  );
}

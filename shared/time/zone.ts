/** The IANA name as `Intl` spells it, from any letter case; undefined if there is no such zone. */
export function canonicalZone(name: string): string | undefined {
  if (name.toUpperCase() === 'UTC') return 'UTC';
  // Newer versions of Node also take offsets such as +02:00, which would then fail on older ones.
  if (!/^[a-z]/i.test(name)) return undefined;
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone: name }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}

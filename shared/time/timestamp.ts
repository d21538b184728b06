/** RFC 3339 in UTC and whole seconds, as Kubernetes stores times. */
export function timestamp(time: Date): string {
  return time.toISOString().replace(/\.\d+Z$/, 'Z');
}

/** A path that comes back to its start, such as `['a', 'b', 'a']`, if there is one. */
export function findCycle(edges: Map<string, string[]>): string[] | undefined {
  const cleared = new Set<string>();
  const path = new Set<string>();
  function visit(node: string): string[] | undefined {
    if (path.has(node)) return [...[...path].slice([...path].indexOf(node)), node];
    if (cleared.has(node)) return undefined;
    path.add(node);
    for (const next of edges.get(node) ?? []) {
      const cycle = visit(next);
      if (cycle) return cycle;
    }
    path.delete(node);
    cleared.add(node);
    return undefined;
  }
  for (const node of edges.keys()) {
    const cycle = visit(node);
    if (cycle) return cycle;
  }
  return undefined;
}

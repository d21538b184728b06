import { comparable, differences, failuresOf, isRefused, keyOf } from './comparable.ts';
import { explain, KNOWN_DIFFERENCES } from './known-differences.ts';
import { print } from './printing.ts';
import { reportSwitches } from './switching.ts';

const AGREES = 'Agree';
const BOTH_FAIL = 'Agree, and both fail';
const REFUSED = 'Refused as unsupported';
const KNOWN = 'Differ for a known reason';
const DIFFERS = 'Differ';

/** Prints every case's verdict. False if one differs for no known reason, or switching over disturbed anything. */
export function report({ name, cases }, { go, ours }) {
  console.log(`\n# The ${name}`);
  const verdicts = cases.map((each) => ({ id: each.id, ...judge(each, go, ours) }));
  const groups = [AGREES, BOTH_FAIL, REFUSED, KNOWN, DIFFERS].map((title) => [
    title,
    verdicts.filter(({ verdict }) => verdict === title),
  ]);
  for (const [title, group] of groups) print(title, group);
  const isUndisturbed = !go.switched || reportSwitches(cases, go, ours);
  if (!go.switched)
    console.log("\nNothing was switched over, as Go's results came from the cache. Pass --fresh for that.");
  console.log(`\nOf ${cases.length} ${name}:`);
  for (const [title, group] of groups) console.log(`${String(group.length).padStart(4)}  ${title}`);
  return isUndisturbed && verdicts.every(({ verdict }) => verdict !== DIFFERS);
}

function judge({ id, stages }, go, ours) {
  const [theirs, own] = [go, ours].map((side) => stages.map((_, at) => side.stages[at][id]));
  if (own.some(isRefused)) {
    const written = own.flatMap(writtenIn).map((what) => `written in spite of the refusal: ${what}`);
    return { verdict: written.length > 0 ? DIFFERS : REFUSED, notes: [...own.flatMap(failuresOf), ...written] };
  }
  const failures = Object.entries({ Go: theirs, ours: own }).flatMap(([side, results]) =>
    results.flatMap(failuresOf).map((message) => `${side}: ${message}`),
  );
  const found = stages.flatMap(({ name }, at) =>
    differences(comparable(theirs[at], theirs), comparable(own[at], own)).map((line) => `${name}: ${line}`),
  );
  if (found.length === 0) return { verdict: failures.length > 0 ? BOTH_FAIL : AGREES, notes: failures };
  const { reasons, unexplained } = explain(KNOWN_DIFFERENCES, id, found);
  if (unexplained.length > 0) return { verdict: DIFFERS, notes: [...unexplained, ...failures] };
  return { verdict: KNOWN, notes: [...reasons, ...failures] };
}

function writtenIn({ objects, trackers, revisions }) {
  const applied = objects.filter(({ object }) => object.metadata.labels?.['app.oam.dev/name']);
  return [...applied.map(keyOf), ...Object.keys(trackers), ...Object.keys(revisions)];
}

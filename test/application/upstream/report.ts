import { comparable, differences, failuresOf, keyOf } from './comparable.ts';
import { KNOWN_DIFFERENCES } from './known-differences.ts';

const AGREES = 'Agree';
const BOTH_FAIL = 'Agree only in that both fail';
const REFUSED = 'Refused as unsupported';
const KNOWN = 'Differ for a known reason';
const DIFFERS = 'Differ';

/** Prints every example's verdict. False if one differs for no known reason, or a takeover disturbed anything. */
export function report(examples, go, ours, takenOver) {
  const verdicts = examples.map(({ id }) => ({ id, ...judge(id, go.get(id), ours.get(id)) }));
  const groups = [AGREES, BOTH_FAIL, REFUSED, KNOWN, DIFFERS].map((name) => [
    name,
    verdicts.filter(({ verdict }) => verdict === name),
  ]);
  for (const [name, group] of groups) print(name, group);
  const isUndisturbed = !takenOver || reportTakeover(examples, go, takenOver);
  if (!takenOver) console.log("\nNo takeover was tried, as Go's results came from the cache. Pass --fresh for one.");
  console.log(`\nOf ${examples.length} examples:`);
  for (const [name, group] of groups) console.log(`${String(group.length).padStart(4)}  ${name}`);
  return isUndisturbed && verdicts.every(({ verdict }) => verdict !== DIFFERS);
}

function judge(id, go, ours) {
  if (isRefused(ours)) {
    const written = ours.objects.map((each) => `written in spite of the refusal: ${keyOf(each)}`);
    return { verdict: written.length > 0 ? DIFFERS : REFUSED, notes: [...failuresOf(ours), ...written] };
  }
  const failures = Object.entries({ Go: go, ours }).flatMap(([side, result]) =>
    failuresOf(result).map((message) => `${side}: ${message}`),
  );
  const found = differences(comparable(go), comparable(ours));
  if (found.length === 0) return { verdict: failures.length > 0 ? BOTH_FAIL : AGREES, notes: failures };
  const known = KNOWN_DIFFERENCES.filter(({ examples }) => examples.test(id));
  const unexplained = found.filter((line) => !known.some(({ at }) => at.test(line)));
  if (unexplained.length > 0) return { verdict: DIFFERS, notes: [...unexplained, ...failures] };
  const reasons = known.filter(({ at }) => found.some((line) => at.test(line))).map(({ reason }) => reason);
  return { verdict: KNOWN, notes: [...reasons, ...failures] };
}

function isRefused({ status }) {
  return status.conditions?.some(({ reason }) => reason === 'Unsupported');
}

function reportTakeover(examples, go, takenOver) {
  const deployed = examples
    .map(({ id }) => ({ id, before: go.get(id), after: takenOver.get(id) }))
    .filter(({ before }) => before.objects.length > 0);
  const disturbed = deployed
    .map((each) => ({ ...each, notes: disturbances(each) }))
    .filter(({ notes }) => notes.length > 0);
  print('Disturbed by the takeover', disturbed);
  const count = (list) =>
    `${list.length} Applications with ${list.flatMap(({ before }) => before.objects).length} objects`;
  console.log(`\nTaken over: ${count(deployed.filter(({ after }) => !isRefused(after)))}.`);
  console.log(`Refused at the takeover: ${count(deployed.filter(({ after }) => isRefused(after)))}.`);
  return disturbed.length === 0;
}

/** Nothing that Go deployed may be replaced or changed, and what it had finished must stay finished. */
function disturbances({ before, after }) {
  const essence = ({ metadata: { uid, generation, deletionTimestamp }, status: _status, ...body }) => ({
    ...body,
    uid,
    generation,
    deletionTimestamp,
  });
  const now = new Map(after.objects.map((each) => [keyOf(each), essence(each.object)]));
  const changed = before.objects.flatMap((each) =>
    differences(essence(each.object), now.get(keyOf(each)), keyOf(each)),
  );
  const last = after.answers.at(-1);
  const isFinished = before.status.status === 'running' && failuresOf(before).length === 0 && !isRefused(after);
  if (!isFinished) return changed;
  const kept = ({ status: { status, latestRevision, workflow } }) => ({ status, latestRevision, workflow });
  const unsettled =
    last.outcome === 'done' && last.writes.length === 0 ? [] : [`never at rest: ${JSON.stringify(last)}`];
  return [...changed, ...differences(kept(before), kept(after)), ...failuresOf(after), ...unsettled];
}

function print(title, group) {
  console.log(`\n## ${title}: ${group.length}\n`);
  for (const { id, notes } of group) {
    console.log(id);
    for (const note of notes) console.log(`    ${note.replace(/\s+/g, ' ').slice(0, 360)}`);
  }
}

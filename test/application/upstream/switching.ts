// What became of one controller's work under the other.
import { comparable, differences, failuresOf, isRefused, keyOf } from './comparable.ts';
import { KNOWN_AFTER_SWITCHING } from './known-after-switching.ts';
import { explain } from './known-differences.ts';
import { print } from './printing.ts';

/** False if either switch disturbed anything, or what followed them differs, for no known reason. */
export function reportSwitches(cases, go, ours) {
  const afterwards = (id) => {
    const [goLast, oursLast] = [ours, go].map(({ stages, last }) =>
      comparable(
        last[id],
        stages.map((all) => all[id]),
      ),
    );
    return differences(goLast, oursLast).map((line) => `afterwards: ${line}`);
  };
  const judged = cases.map(({ id, last }) => {
    const found = [
      ...disturbances(go.left[id], go.switched[id]).map((line) => `takeover: ${line}`),
      ...disturbances(ours.left[id], ours.switched[id]).map((line) => `hand-back: ${line}`),
      ...(last ? afterwards(id) : []),
    ];
    return { id, ...explain(KNOWN_AFTER_SWITCHING, id, found) };
  });
  const disturbed = judged
    .map(({ id, unexplained }) => ({ id, notes: unexplained }))
    .filter(({ notes }) => notes.length > 0);
  const reasons = judged.flatMap((each) => each.reasons);
  print(
    'Known changes from switching over',
    [...new Set(reasons)].map((reason) => ({
      id: reason,
      notes: [`in ${reasons.filter((each) => each === reason).length}`],
    })),
  );
  print('Disturbed by switching over', disturbed);

  const count = (side, isCounted) => {
    const results = cases.filter(({ id }) => isCounted(side.switched[id])).map(({ id }) => side.left[id]);
    const deployed = results.filter(({ trackers }) =>
      Object.values(trackers).some(({ entries }) => entries.length > 0),
    );
    const applications = deployed.flatMap((each) => Object.keys(each.applications));
    return `${applications.length} Applications with ${deployed.flatMap(({ objects }) => objects).length} objects`;
  };
  console.log(`\nTaken over: ${count(go, (result) => !isRefused(result))}.`);
  console.log(`Refused at the takeover: ${count(go, isRefused)}.`);
  console.log(`Handed back: ${count(ours, () => true)}.`);
  return disturbed.length === 0;
}

/** No object may be written to. Where every run had ended or was suspended, nothing else may move or appear either. */
function disturbances(before, after) {
  const byKey = ({ objects }) => Object.fromEntries(objects.map((each) => [keyOf(each), each.object]));
  const [old, now] = [before, after].map(byKey);
  const phases = Object.values(before.applications).map(({ status }) => status.status);
  const isAtRest = phases.every((phase) => /^(running|workflow(Suspending|Terminated|Failed))$/.test(phase));
  if (!isAtRest || isRefused(after)) return Object.keys(old).flatMap((key) => differences(old[key], now[key], key));

  const standing = ({ applications, trackers, revisions }) => ({
    applications: Object.fromEntries(Object.entries(applications).map(([name, each]) => [name, progressOf(each)])),
    trackers,
    revisions,
  });
  const failures = failuresOf(before).length > 0 ? [] : failuresOf(after);
  return [...differences(old, now), ...differences(standing(before), standing(after)), ...failures];
}

function progressOf({ status: { status, latestRevision, workflow }, values }) {
  return { status, latestRevision, workflow, values };
}

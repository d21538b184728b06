// As in known-differences.ts. `takeover` and `hand-back` lines read `before -> after`, and `afterwards` lines `Go's -> ours`.
import { EMPTY_TRACKER, GATE_WORDING } from './known-differences.ts';

/** A new annotation raises a Deployment's generation. A change to its spec would be a line of its own. */
const STAMP =
  /\.(metadata\.(resourceVersion|generation|labels\.oam\.dev\/render-hash|annotations\.app\.oam\.dev\/last-applied-configuration)|status\.observedGeneration): /;
const on = (prefix, { source }) => new RegExp(`^${prefix}: .*(${source})`);

export const KNOWN_AFTER_SWITCHING = [
  { cases: /./, at: GATE_WORDING, reason: "A suspended step's message gets our wording." },
  { cases: /./, at: EMPTY_TRACKER, reason: 'A run that has applied nothing gets an empty tracker.' },
  {
    cases: /\/waiting-switched$/,
    at: on('takeover', STAMP),
    reason: 'A step that is still running applies its objects again, with our render hash and last-applied annotation.',
  },
  {
    cases: /\/collect-orphan-switched$/,
    at: /^takeover: trackers\.[^.]+\.entries\.\d+\.skipGC: absent -> true$/,
    reason: 'We record propagation: orphan in the tracker, so that it outlasts its rule.',
  },
  {
    cases: /^advanced-cue\/app2\.yaml$/,
    at: /^takeover: applications\.testapp\.status: "running" -> "unhealthy"$/,
    reason: "Upstream said running although a PostDispatch trait's object is invalid.",
  },
  {
    cases: /./,
    at: on('hand-back', STAMP),
    reason: "Upstream's drift repair writes its own render hash and last-applied annotation.",
  },
  {
    cases: /./,
    at: on('hand-back', /\.contextBackend: absent -> |\.lastExecuteTime: |" -> "Suspended by field suspend"$/),
    reason: 'Upstream makes its context ConfigMap, and gives a suspended step its own wording and a new time.',
  },
  {
    cases: /./,
    at: /^(hand-back|afterwards): .*\.annotations\.(zeroloop\.dev\/managed-by: (absent -> "application"|"application" -> absent)|oam\.dev\/kubevela-version: absent -> )/,
    reason: "What upstream renders gets its version, and the Application's annotation zeroloop.dev/managed-by.",
  },
  {
    cases: /^traits\/control-plane-only-usecase\/|\/(auto-update|terminate|suspend-switched|waiting-switched)$/,
    at: /^(hand-back: trackers\.[^.]+\.entries\.\d+: absent -> |afterwards: trackers\.[^.]+\.entries\.[^.]+ again: .* -> absent$)/,
    reason:
      'Upstream adds a second entry for an object that it applies again, as ours names a creator. The last counts.',
  },
  {
    cases: /^traits\/control-plane-only-usecase\//,
    at: /^hand-back: .* Service \S+\/resourceType: "TRAIT" -> absent$/,
    reason: "Upstream takes the resourceType label off a PostDispatch trait's object.",
  },
  {
    cases: /\/auto-update$/,
    at: on(
      'hand-back',
      /\.labels\.app\.oam\.dev\/app(Revision|-revision-hash): |shop\.(latestRevision|workflow)\.|revisions\.shop-v3: /,
    ),
    reason: 'Under autoUpdate upstream goes by its own hash, so it makes a revision and runs the workflow again.',
  },
  {
    cases: /\/pinned$/,
    at: /^afterwards: .*("shop-v3" -> "shop-v1"|\.revision: 3 -> 1|revisions\.shop-v3: .* -> absent)$/,
    reason: 'Going back to an earlier spec, upstream does not know our revision of it by its hash, and makes another.',
  },
  {
    cases: /\/collect-never-switched$/,
    at: /^afterwards: .*\/kept\.(data\.text: "two" -> "one"|\S+\/appRevision: "shop-v2" -> "shop-v1")$/,
    reason: 'Each releases the object as it found it, and upstream had not applied the update.',
  },
  {
    cases: /\/resume-duration-switched$/,
    at: /^afterwards: (shop\.status\.|revisions\.|.*\/second: absent -> )/,
    reason: 'Resuming ends a timed wait early here. Upstream suspends the step again until its time is up.',
  },
  {
    cases: /\/rollback-switched$/,
    at: /^afterwards: shop\.status\.(services\.[^.]+: absent -> |conditions\.Workflow\.)/,
    reason: 'After a rollback, upstream leaves status.services empty and the Workflow condition as it was.',
  },
];

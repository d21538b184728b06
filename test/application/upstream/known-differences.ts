// In the cases whose id matches, each entry explains the lines that match `at`, which read `stage: path: Go's -> ours`.

export const GATE_WORDING = /message: "?Suspended by field suspend" -> ".*waiting for (approval|its duration)/;
export const EMPTY_TRACKER = /: trackers\.[^.]+: absent -> \{"type":"versioned",.*"entries":(\{\}|\[\])\}$/;

export const KNOWN_DIFFERENCES = [
  {
    cases: /^(multicluster|scenarios\/commands)\//,
    at: GATE_WORDING,
    reason: 'A suspended step says what it waits for, where upstream names a field of its CUE template.',
  },
  {
    cases: /^(workflow\/app-with-timeout\/|scenarios\/workflows\/conditions$)/,
    at: /\.steps\.(suspend|unanswered)\.message: absent -> "\*"$/,
    reason: 'A step that timed out says what it was waiting for, where upstream says nothing.',
  },
  {
    cases: /./,
    at: EMPTY_TRACKER,
    reason: 'We make the tracker when a run starts, and upstream when it first applies something.',
  },
  {
    cases: /^terraform\//,
    at: /\.spec\.gitRef: \{\} -> absent$/,
    reason: "Go's types add an empty spec.gitRef to a Configuration.",
  },
  {
    cases: /^multicluster\/deploy\.md#7$/,
    at: /\.status\.services\.nginx-advance-override-stable@\S+: absent -> /,
    reason: 'Upstream drops from status.services a component that an override added.',
  },
  {
    cases: /^traits\/control-plane-only-usecase\//,
    at: / Service \S+\.labels\.app\.oam\.dev\/resourceType: absent -> "TRAIT"$/,
    reason: "Upstream leaves the resourceType label off a PostDispatch trait's object.",
  },
  {
    cases: /^advanced-cue\/app2\.yaml$/,
    at: /\.status\.(status:|conditions\.|workflow\.|services\.[^.]+\.(healthy|message|traits))|\.succeeded: true -> false$/,
    reason:
      "A PostDispatch trait's object is invalid. That fails our step, while upstream's succeeds and it says running.",
  },
  {
    cases: /\/collect-(onAppDelete|never)/,
    at: /\/kept(: absent -> \{"apiVersion"|\.data\.text: "one" -> "two"|\S+\/appRevision: "shop-v1" -> "shop-v2")/,
    reason:
      'Upstream never applies the update: it skips a healthy component that the root tracker holds, as it looks for changes against the new revision.',
  },
  {
    cases: /\/collect-orphan/,
    at: /\/(kept|dropped)\.skipGC: absent -> true$/,
    reason: 'We record propagation: orphan in the tracker, so that it outlasts its rule.',
  },
  {
    cases: /\/read-only/,
    at: /\/theirs\.(skipGC: absent -> true|hasManifest: true -> false)$/,
    reason: 'We track a read-only object so that neither controller would repair or delete it.',
  },
  {
    cases: /\/apply-once$/,
    at: /\.zeroloop\.dev\/applied-keys: absent -> /,
    reason: 'With no manifest in the tracker, we note the keys of a ConfigMap on it.',
  },
  {
    cases: /\/apply-once/,
    at: /\.zeroloop\.dev\/kept-for-generation: absent -> /,
    reason: 'Where drift is not repaired, we mark an updated object so that a slower pass cannot undo the update.',
  },
  {
    cases: /\/auto-update$/,
    at: /: trackers\.shop-v1-scenario-\w+(: \{.* -> absent$|-r2: absent -> )/,
    reason: 'A revision that comes without a new generation gets its own tracker, where upstream reuses the old one.',
  },
  {
    cases: /\/(restart|resume-update-switched)$/,
    at: /^(restarted|updated): shop\.status\.(appliedResources|services)\.[^.]+: \{.* -> absent$/,
    reason: "A new run lists only what it has applied, where upstream keeps the last run's entries meanwhile.",
  },
  {
    cases: /\/restart-step$/,
    at: /^restarted: (said\.0\.|shop\.status\.(status:|workflow\.))/,
    reason:
      "vela's restart --step fails if the run has a context ConfigMap. Upstream's always have one, and ours only with outputs.",
  },
  {
    cases: /\/rollback$/,
    at: /^rolled back: shop\.status\.(services\.[^.]+|conditions\.Workflow): absent -> /,
    reason: 'After a rollback, upstream leaves status.services empty and sets no Workflow condition.',
  },
];

export function explain(known, id, lines) {
  const fitting = known.filter(({ cases }) => cases.test(id));
  return {
    reasons: fitting.filter(({ at }) => lines.some((line) => at.test(line))).map(({ reason }) => reason),
    unexplained: lines.filter((line) => !fitting.some(({ at }) => at.test(line))),
  };
}

/** In the examples whose path matches, each explains the differences that match `at`. */
export const KNOWN_DIFFERENCES = [
  {
    examples: /^terraform\//,
    at: /\.spec\.gitRef: \{\} -> absent$/,
    reason: "Go's types add an empty spec.gitRef to a Configuration.",
  },
  {
    examples: /^multicluster\/deploy\.md#7$/,
    at: /^status\.services\.nginx-advance-override-stable@\S+: absent -> /,
    reason: 'Upstream drops from status.services a component that an override added.',
  },
  {
    examples: /^traits\/control-plane-only-usecase\//,
    at: / Service \S+\.labels\.app\.oam\.dev\/resourceType: absent -> "TRAIT"$/,
    reason: "Upstream leaves the resourceType label off a PostDispatch trait's object.",
  },
  {
    examples: /^advanced-cue\/app2\.yaml$/,
    at: /^status\.(status:|conditions\.|workflow\.|services\.[^.]+\.(healthy|message|traits))/,
    reason:
      "A PostDispatch trait's object is invalid. That fails our step, while upstream's succeeds and it says running.",
  },
];

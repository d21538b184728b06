/** Each is `{ examples, at, reason }`: in the examples whose path matches, it explains the differences that match `at`. */
export const KNOWN_DIFFERENCES = [];

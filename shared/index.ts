// The author's API. Every name here is kept for good, so add one only when a function cannot do without it.
export type { Api } from './api/api.ts';
export { ApiError, messageOf } from './api/errors.ts';
export { isRecord, isSameJson, parseJson, stringifyJson } from './api/json.ts';
export {
  defineKind,
  groupOf,
  type Kind,
  type KubeObject,
  type NewObject,
  type ObjectKey,
  type ObjectOf,
} from './api/kind.ts';
export { isDnsLabel, isDnsSubdomain } from './api/names.ts';
export { eachAtOnce } from './at-once.ts';
export { decompress } from './decompress.ts';
export { type ClusterAccess, type Context, defineFunction, type FunctionDefinition } from './function.ts';
export { again, done, type Outcome, StartAgain, stalled, wakeAt } from './outcome.ts';
export { createChild, fitName, isChildOf, trimChildren } from './protocols/children.ts';
export { type Condition, withConditions } from './protocols/conditions.ts';
export type { OtherCluster, Setting } from './setup.ts';
export { type Cron, parseCron } from './time/cron.ts';
export { InvalidCron, parseCronField } from './time/cron-field.ts';
export { parseDuration } from './time/duration.ts';
export { timestamp } from './time/timestamp.ts';
export { parseTimeZone, type TimeZone } from './time/zone.ts';
export { owned, watch } from './watches.ts';

export { collect, collectAll } from './collect.ts';
export { listTrackers, ownTrackers, Trackers } from './trackers.ts';

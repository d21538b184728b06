// Tests for a function: its built bundle, under its own RBAC, against a real API server. Works with any test runner.
export { eventually } from '../cluster/eventually.ts';
export type { FunctionSource } from '../functions.ts';
export { type ClusterOptions, startCluster, type TestCluster } from './cluster.ts';
export type { Dispatch } from './dispatch.ts';
export { runFaults } from './faults/campaign.ts';
export type { FaultOptions, FaultResult, FaultScenario, FaultWorld } from './faults/scenario.ts';
export type { ApiCall, ApiProxy, CallMatch, Held } from './proxy.ts';
export type { Answer, LogLine, RunningFunction, RunOptions } from './running-function.ts';
export { type ReceivedEvent, type Sink, startSink } from './sink.ts';

export const RECONCILE = 'dev.zeroloop.reconcile';
export const SWEEP = 'dev.zeroloop.sweep';
export const PING = 'dev.knative.sources.ping';
export const OBJECT_CHANGED: RegExp = /^dev\.knative\.apiserver\.(ref|resource)\.(add|update|delete)$/;

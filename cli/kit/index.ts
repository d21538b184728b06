// What the commands that read a cluster have in common.
export * from './deployment.ts';
export * from './flags.ts';
export * from './home.ts';
export * from './installed.ts';
export * from './output.ts';
export * from './settings.ts';
export * from './target.ts';

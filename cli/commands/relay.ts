import type { Command } from 'commander';
import { knownFunctions } from '../functions.ts';
import { defineRelay } from '../relay/command.ts';

export function define(command: Command): void {
  defineRelay(command, knownFunctions);
}

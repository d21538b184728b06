import { isRecord } from 'zeroloop';
import { describe, isOutage, rethrowIfLostRace } from '../../errors.ts';
import { ApplicationError } from '../../model.ts';

const SHORTEST_MASKED = 4;

/** Servers quote what they refuse, and a value may have come from a Secret. */
export function masked(text: string, values: unknown[]): string {
  const forms = values
    .flatMap(textsIn)
    .flatMap((one) => [one, JSON.stringify(one).slice(1, -1), Buffer.from(one).toString('base64')])
    .sort((a, b) => b.length - a.length);
  return forms.reduce((so, form) => so.replaceAll(form, '…'), text);
}

export function maskedError(error: unknown, values: unknown[]): unknown {
  rethrowIfLostRace(error);
  const message = masked(describe(error), values);
  return isOutage(error) ? new Error(message) : new ApplicationError(message);
}

function textsIn(value: unknown): string[] {
  if (Array.isArray(value) || isRecord(value)) return Object.values(value).flatMap(textsIn);
  const isData = ['string', 'number', 'bigint'].includes(typeof value);
  return isData && String(value).length >= SHORTEST_MASKED ? [String(value)] : [];
}

import { groupOf, type KindNames } from './kind.ts';

const DNS_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
const DNS_SUBDOMAIN = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const LABEL_VALUE = /^([A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?)?$/;

export function isDnsLabel(text: string): boolean {
  return DNS_LABEL.test(text);
}

export function isDnsSubdomain(text: string): boolean {
  return text.length <= 253 && DNS_SUBDOMAIN.test(text);
}

/** The rule that every kind shares. Anything else would address something other than one object. */
export function isPathSegment(text: string): boolean {
  return text !== '' && text !== '.' && text !== '..' && !/[/%\p{Cs}]/u.test(text);
}

/** Custom kinds take DNS names only. Some of Kubernetes' own, such as roles, take nearly anything. */
export function isPossibleName(kind: KindNames, name: string): boolean {
  const group = groupOf(kind.apiVersion);
  const isCustom = group.includes('.') && !group.endsWith('.k8s.io');
  return isCustom ? isDnsSubdomain(name) : isPathSegment(name) && name.length <= 253 && !/\p{Cc}/u.test(name);
}

export function isLabelValue(text: string): boolean {
  return LABEL_VALUE.test(text);
}

export function isLabelKey(text: string): boolean {
  const slash = text.indexOf('/');
  const name = text.slice(slash + 1);
  return name !== '' && isLabelValue(name) && (slash < 0 || isDnsSubdomain(text.slice(0, slash)));
}

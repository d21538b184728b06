// Reads and checks `inputs`, `outputs` and users' expressions, as far as their text shows. Pure.
import type { Path } from '../../cue/index.ts';
import { foreignImports, parseTemplate } from '../../cue/template.ts';
import type { Component } from '../../kinds.ts';
import { ApplicationError, type Unsupported } from '../../model.ts';
import type { Input, Output } from '../step.ts';

export function inputsOf({ inputs = [] }: Pick<Component, 'inputs'>, owner: string): Input[] {
  return inputs.map(({ from, parameterKey }, at) => {
    const [path, key] = [`${owner}.inputs[${at}]`, parameterKey?.trim()];
    if (isBuiltIn(from)) parsePath(from, `${path}.from`);
    return { from, path, into: key ? parsePath(key, `${path}.parameterKey`) : undefined };
  });
}

export function outputsOf({ outputs = [] }: Pick<Component, 'outputs'>, owner: string): Output[] {
  return outputs.map(({ name, valueFrom }, at) => {
    const path = `${owner}.outputs[${at}]`;
    if (!name) throw new ApplicationError(`${path}.name: must not be empty`);
    checkExpression(valueFrom, `${path}.valueFrom`);
    return { name, valueFrom, path };
  });
}

/** One declaration may be listed twice, since several steps can deliver one component. */
export function requireUniqueOutputs(outputs: Output[]): void {
  for (const [at, { name, path }] of outputs.entries()) {
    const clashes = (other: Output): boolean => isWithin(name, other.name) || isWithin(other.name, name);
    const first = outputs.slice(0, at).find((other) => other.path !== path && clashes(other));
    if (first) throw new ApplicationError(`${path}.name: "${name}" is taken by ${first.path}`);
  }
}

/** `from` may go on into the value, as `address.host` does. */
export function gives({ outputs = [] }: Pick<Component, 'outputs'>, from: string): boolean {
  return outputs.some(({ name }) => isWithin(from, name));
}

/** It names something that a step has without any output. */
export function isBuiltIn(from: string): boolean {
  return /^(context|parameter)($|[.[])/.test(from);
}

/** Where in a component an input goes: into its properties, unless it says so itself or names a trait. */
export function inComponent({ into, path }: Input, { traits = [] }: Component): Path | undefined {
  if (!into || into[0] === 'properties') return into;
  if (into[0] !== 'traits' || typeof into[1] !== 'number') return ['properties', ...into];
  if (into[1] < traits.length && into[2] === 'properties') return into;
  throw new ApplicationError(`${path}.parameterKey: must lead into the properties of one of the component's traits`);
}

export function unsupportedImports(expression: string, path: string): Unsupported[] {
  return foreignImports(parseTemplate(expression)).map((what) => ({ path, what }));
}

/** What passes cannot close the struct that is put around it, nor name another in the same program. */
export function checkExpression(expression: string, path: string): void {
  const { problem, code } = parseTemplate(expression);
  if (problem) throw new ApplicationError(`${path}: ${problem}`);
  if (!code.trim()) throw new ApplicationError(`${path}: must be a CUE expression`);
  if (/(?<![\w$.])_?zl_/.test(code)) throw new ApplicationError(`${path}: names that start with zl_ are reserved`);
}

/** The steps that a condition names as `status.name` or `status["name"]`. */
export function stepsNamedIn(condition: string): string[] {
  const { code, body } = parseTemplate(condition);
  return [...code.matchAll(/(?<![\w$#.])status(?=[.[])/g)].flatMap(({ index }) => {
    const [, plain, quoted] = /^status(?:\.([\p{L}\d_$]+)|[.[]"([^"\\]+)"(?!\s*\+))/u.exec(body.slice(index)) ?? [];
    return plain ?? quoted ?? [];
  });
}

function isWithin(name: string, outer: string): boolean {
  return name === outer || name.startsWith(`${outer}.`);
}

export function parsePath(text: string, path: string): Path {
  const whole = text.startsWith('[') ? text : `.${text}`;
  const parts = [...whole.matchAll(/\.([^\s.[\]"]+)|\[(\d{1,6})\]|\."([^"\\]*)"|\["([^"\\]*)"\]/gy)];
  if (parts.map(([part]) => part).join('') !== whole || parts[0]?.[2] !== undefined) {
    throw new ApplicationError(`${path}: must be a path such as env[0].value or data["app.conf"]`);
  }
  return parts.map(([, plain, index, quoted, bracketed]) => plain ?? quoted ?? bracketed ?? Number(index));
}

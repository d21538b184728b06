// Evaluates one component and its traits, in order.
import { isRecord } from 'zeroloop';
import { type Cue, type Evaluated, type Item, readsContext } from '../cue/index.ts';
import { type DefinitionSpec, isRefObjects, specOf, templateOf } from '../definitions/index.ts';
import { ApplicationError, type Instance, type Rendered } from '../model.ts';
import { assemble } from './assemble.ts';
import { contextFor } from './context.ts';
import { type Draft, startDraft, withTrait } from './draft.ts';
import { definitionFor, namespaceOf, type RenderInputs } from './inputs.ts';
import { locate } from './placement.ts';
import { terraformConfiguration } from './terraform.ts';
import { type Fields, fieldAt, toJson, toTree } from './tree.ts';

interface TraitItem {
  item: Item;
  spec: DefinitionSpec;
  /** It reads what was rendered before it, so it cannot join the first spawn. */
  isDependent: boolean;
}

export async function renderComponent(instance: Instance, inputs: RenderInputs): Promise<Rendered> {
  const { component } = instance;
  const { cue, definitions } = inputs;
  const label = `component "${component.name}"`;
  const definition = definitionFor(definitions.components, component.type, label);
  const terraform = specOf(definition).schematic?.terraform;
  const template = terraform ? '' : templateOf(specOf(definition));
  if (template === undefined) throw new ApplicationError(`${label}: type: "${component.type}" has no CUE template`);

  const sources = (component.traits ?? []).map(({ type, properties }) => {
    const traitLabel = `${label}, trait "${type}"`;
    const spec = specOf(definitionFor(definitions.traits, type, traitLabel));
    const template = templateOf(spec);
    if (template === undefined) throw new ApplicationError(`${traitLabel}: type: has no CUE template`);
    return { spec, label: traitLabel, template, parameter: properties ?? {} };
  });
  const templates = [template, ...sources.map((source) => source.template)];
  const context = await contextFor({ ...instance, name: component.name, spec: component }, templates, inputs);
  const references = isRefObjects(component.type) ? await import('./ref-objects.ts') : undefined;
  const parameter = references?.parameterOf(component, definition) ?? component.properties ?? {};
  const own: Item = { label, template, parameter, context };
  const traits = sources.map(
    ({ spec, ...source }): TraitItem => ({
      spec,
      item: { ...source, context: { ...context, componentType: component.type } },
      isDependent: readsContext(source.template, 'output') || readsContext(source.template, 'outputs'),
    }),
  );

  const first = [...(terraform ? [] : [own]), ...traits.filter((trait) => !trait.isDependent).map(({ item }) => item)];
  const answers = await cue.evaluate(first);
  const early = new Map(first.map((item, index) => [item, answers[index]]));
  const namespace = instance.namespace || namespaceOf(inputs.app);
  const properties = component.properties ?? {};
  let draft: Draft = terraform
    ? { workload: toTree(terraformConfiguration({ label, definition, terraform, properties, namespace })), extras: [] }
    : await seeingLiveWorkload(own, orThrow(early.get(own)), instance, inputs);

  const waiting: Rendered['waiting'] = [];
  for (const [index, trait] of traits.entries()) {
    const item = trait.isDependent ? await seeingDraft(trait, draft, instance, inputs) : trait.item;
    const answer = early.get(item) ?? (await evaluateOne(item, cue));
    if (answer instanceof ApplicationError && trait.spec.stage === 'PostDispatch' && readsStatus(trait)) {
      waiting.push({ trait: index, message: answer.message });
    } else draft = await withTrait(draft, { index, item, evaluated: orThrow(answer) }, cue);
  }
  const specs = traits.map(({ spec }) => spec);
  const rendered = await assemble(draft, instance, specs, inputs);
  await references?.spareSources(rendered, definition, inputs);
  return { ...rendered, ...(waiting.length > 0 && { waiting }) };
}

export function orThrow(answer: Evaluated | ApplicationError | undefined): Evaluated {
  if (answer === undefined) throw new Error('cue gave fewer answers than it was asked for');
  if (answer instanceof ApplicationError) throw answer;
  return answer;
}

async function evaluateOne(item: Item, cue: Cue): Promise<Evaluated | ApplicationError | undefined> {
  return (await cue.evaluate([item]))[0];
}

/** Only the template can say which object its workload is, so one that reads the live object is evaluated twice. */
async function seeingLiveWorkload(
  item: Item,
  blind: Evaluated,
  instance: Instance,
  inputs: RenderInputs,
): Promise<Draft> {
  const ref =
    readsContext(item.template, 'output') && (await locate(blind.output, instance.component.name, instance, inputs));
  const live = ref && (await inputs.clusters.live(ref));
  if (!live) return startDraft(item, blind);
  const seeing = { ...item, context: { ...item.context, output: live } };
  return startDraft(seeing, orThrow(await evaluateOne(seeing, inputs.cue)));
}

/** A trait that never names `status` is not shown it. That saves the reads, and its objects cannot come to hold it. */
function readsStatus({ item, isDependent }: TraitItem): boolean {
  return isDependent && /\bstatus\b/.test(item.template);
}

async function seeingDraft(trait: TraitItem, draft: Draft, instance: Instance, inputs: RenderInputs): Promise<Item> {
  const { item } = trait;
  async function shown(object: unknown, field: string, defaultName?: string): Promise<unknown> {
    const ref =
      readsStatus(trait) && readsContext(item.template, field) && (await locate(object, defaultName, instance, inputs));
    const status = ref ? fieldAt(await inputs.clusters.live(ref), 'status') : undefined;
    return status !== undefined && isRecord(object) ? { ...object, status } : object;
  }
  const [output, outputs] = await Promise.all([
    shown(toJson(draft.workload), 'output', instance.component.name),
    Promise.all(draft.extras.map(async ({ key, tree }) => [key, await shown(toJson(tree), 'outputs')])),
  ]);
  const context: Fields = { ...item.context, output, outputs: Object.fromEntries(outputs) };
  return { ...item, context };
}

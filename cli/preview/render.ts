import { structuredPatch } from 'diff';
import { stringify } from 'yaml';
import { paint, printable, refText, type Style } from '../kit/index.ts';
import { isTroubled, type PlannedChange, type PlannedPass, realChanges } from './pass.ts';
import type { Plan } from './plan.ts';
import { OBJECTS } from './preview.ts';

export type Summary = Record<
  'objects' | 'changing' | 'stalled' | 'refused' | 'failed' | 'ignored' | PlannedChange['action'],
  number
>;

const LINE_STYLES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan' };
/** Beyond this, finding the shortest diff takes longer than anyone would read it. */
const MOST_EDITS = 5000;

export function summaryOf({ passes }: Plan): Summary {
  const changes = passes.flatMap(realChanges);
  const count = (test: (pass: PlannedPass) => boolean): number => passes.filter(test).length;
  const doing = (wanted: PlannedChange['action']): number => changes.filter(({ action }) => action === wanted).length;
  return {
    objects: count(({ object }) => object !== undefined),
    changing: count((pass) => pass.object !== undefined && realChanges(pass).length > 0),
    stalled: count(({ outcome }) => outcome === 'stalled'),
    refused: count(({ refusals }) => refusals.length > 0),
    failed: count(({ outcome, refusals }) => outcome === 'failed' && refusals.length === 0),
    ignored: count(({ outcome }) => outcome === 'ignored'),
    create: doing('create'),
    update: doing('update'),
    delete: doing('delete'),
  };
}

/** Blocks of lines. With `isBrief`, an object that is settled is only counted. */
export function planText(plan: Plan, isBrief: boolean): string[][] {
  const { applied, passes } = plan;
  const { objects, changing, stalled, refused, failed, ignored, ...actions } = summaryOf(plan);
  const shown = passes.filter((pass) => !isBrief || isTroubled(pass) || realChanges(pass).length > 0);
  const others = Object.entries({ stalled, refused, failed, ignored }).filter(([, count]) => isBrief || count > 0);
  const counts = [`${changing} with changes`, ...others.map(([word, count]) => `${count} ${word}`)].join(', ');
  return [
    ...(applied.length > 0 ? [[paint('bold', 'Applying the files'), ''], ...applied.map(diffOf)] : []),
    ...shown.flatMap((pass) => [[...passText(pass), ''], ...realChanges(pass).map(diffOf)]),
    [
      `${objects} ${objects === 1 ? 'object' : 'objects'}: ${counts}.`,
      `Plan: ${actions.create} to create, ${actions.update} to update, ${actions.delete} to delete. Nothing was written.`,
    ],
  ];
}

export function verdictText({ outcome, wakeAt, reason }: PlannedPass): string {
  return printable(`${outcome}${wakeAt ? ` until ${wakeAt}` : ''}${reason ? `: ${reason}` : ''}`);
}

export function changeText({ action, cluster, estimated, ...ref }: PlannedChange): string {
  const where = cluster === OBJECTS ? '' : ` in the cluster ${printable(cluster)}`;
  return `${action} ${refText(ref)}${where}${estimated ? ' (estimated)' : ''}`;
}

function passText(pass: PlannedPass): string[] {
  const title = `${paint('bold', pass.object ? refText(pass.object) : 'sweep')} (${pass.function})`;
  return [
    `${title} ${isTroubled(pass) ? paint('red', verdictText(pass)) : verdictText(pass)}`,
    ...pass.refusals.map((refusal) => paint('red', `  refused: ${printable(refusal)}`)),
    ...pass.warnings.map((warning) => paint('yellow', `  warning: ${printable(warning)}`)),
    ...pass.changes.flatMap(({ bookkeeping, action, after }) => {
      if (bookkeeping === 'alarm') return `  alarm: ${{ create: 'set', update: 'moved', delete: 'removed' }[action]}`;
      const { type, reason, message }: Record<string, unknown> = { ...after };
      return bookkeeping ? printable(`  event: ${type} ${reason}: ${message}`) : [];
    }),
  ];
}

function diffOf(change: PlannedChange): string[] {
  const [before, after] = [yamlOf(change.before), yamlOf(change.after)];
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, maxEditLength: MOST_EDITS });
  const whole = (sign: string, text: string): string[] =>
    text
      .split('\n')
      .slice(0, -1)
      .map((line) => sign + line);
  const lines =
    before && after && patch
      ? patch.hunks.flatMap((hunk) => [
          `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
          ...hunk.lines,
        ])
      : [...whole('-', before), ...whole('+', after)];
  const painted = lines.map((line) => {
    const style = LINE_STYLES[line.charAt(0)];
    return style ? paint(style, printable(line)) : printable(line);
  });
  return [paint('bold', `# ${changeText(change)}`), ...painted, ''];
}

function yamlOf(object: object | undefined): string {
  const options = { version: '1.1', sortMapEntries: true, lineWidth: 0, aliasDuplicateObjects: false } as const;
  return object ? stringify(object, options) : '';
}

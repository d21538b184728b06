import { isRecord } from 'zeroloop';
import { ApplicationError } from '../model.ts';
import { type Complaint, complaintsIn, describe } from './errors.ts';
import { assemble, type Part, type Program } from './program.ts';
import { readExport, UnreadableExport } from './reader.ts';
import type { Run } from './run.ts';
import { foreignImports, parseTemplate, withGuardedLoops } from './template.ts';
import type { Answer, Cue, Query } from './types.ts';

/** As many of the largest built-in templates as fit the default memory limit with room to spare. */
const BATCH_SIZE = 50;
/** After this many runaway items a pass evaluates nothing more, or a hundred of them would hold cue for minutes. */
const MOST_STOPPED = 3;

/** The item was not evaluated to the end, so nothing is known of its value. */
export class Stopped extends ApplicationError {}

interface Job extends Part {
  result?: Answer | ApplicationError;
  isGuarded?: boolean;
}

/** One error fails a whole spawn, so the items that it names are set aside and the others are run again. */
export function openBatches(run: (program: string) => Promise<Run>): Cue['query'] {
  const runaways: string[] = [];

  function jobFor(query: Query): Job {
    const template = parseTemplate(query.template);
    const [foreign] = foreignImports(template);
    const problem = foreign ? `${foreign}: only CUE's standard library can be imported` : template.problem;
    return { query, template, ...(problem && { result: new ApplicationError(`${query.label}: ${problem}`) }) };
  }

  function blame(job: Job, complaints: Complaint[]): void {
    if (!job.isGuarded && complaints.some(({ text }) => text.includes('cannot reference optional field'))) {
      job.isGuarded = true;
      const guarded = withGuardedLoops(job.query.template);
      job.template = parseTemplate(guarded);
      if (guarded !== job.query.template) return;
    }
    job.result = new ApplicationError(`${job.query.label}: ${describe(complaints, job.query)}`);
  }

  /** False if no item could be answered or blamed. */
  function record(jobs: Job[], program: Program, ran: Run): boolean {
    const only = jobs.length === 1 ? jobs[0] : undefined;
    if (ran.type === 'failed') {
      const complaints = complaintsIn(ran.errors, program);
      if (only) blame(only, complaints);
      else {
        for (const [position, job] of jobs.entries()) {
          const own = complaints.filter((complaint) => complaint.position === position);
          if (own.length > 0) blame(job, own);
        }
      }
      return only !== undefined || complaints.some(({ position }) => position !== undefined);
    }
    const why = ran.type === 'stopped' ? ran.why : takeAnswers(jobs, ran.text);
    if (why && only) {
      only.result = new Stopped(`${only.query.label}: its template was stopped because ${why}`);
      runaways.push(only.result.message);
    }
    return !why || only !== undefined;
  }

  async function settle(jobs: Job[]): Promise<void> {
    for (let open = jobs; open.length > 0; open = open.filter(({ result }) => !result)) {
      if (runaways.length >= MOST_STOPPED) {
        for (const job of open) job.result = new Stopped(`${job.query.label}: not evaluated, after ${runaways[0]}`);
        return;
      }
      const program = assemble(open);
      if (record(open, program, await run(program.text))) continue;
      // Singly, since halving would wait for the same runaway at every step.
      for (const job of open) await settle([job]);
    }
  }

  return async (queries) => {
    const jobs = queries.map(jobFor);
    const sound = jobs.filter(({ result }) => !result);
    for (let start = 0; start < sound.length; start += BATCH_SIZE) await settle(sound.slice(start, start + BATCH_SIZE));
    return jobs.flatMap(({ result }) => result ?? []);
  };
}

/** Says why not, if the export cannot be used. */
function takeAnswers(jobs: Job[], text: string): string | undefined {
  try {
    const { value, directives } = readExport(text);
    for (const [position, job] of jobs.entries()) {
      const key = `zl_r${position}`;
      if (!isRecord(value) || !(key in value)) throw new Error('cue left an answer out; check ZEROLOOP_CUE');
      job.result = { value: value[key], directives: directives.below.get(key) ?? { below: new Map() } };
    }
    return undefined;
  } catch (error) {
    if (error instanceof UnreadableExport) return error.message;
    if (error instanceof RangeError) return 'its result is nested too deeply';
    throw error;
  }
}

import { type Cue, type Query, readsContext } from '../cue/index.ts';
import { withGuardedConditions } from '../cue/template.ts';
import { ApplicationError, type TraitHealth } from '../model.ts';
import { type Details, detailsFrom, selectDetails } from './details.ts';

/** In the order in which they see each other's results through `context.status`. */
const RULES = ['details', 'healthPolicy', 'customStatus'] as const;
const LONGEST_MESSAGE = 4096;

type Rule = (typeof RULES)[number];
/** A definition's `spec.status`. */
export type Rules = { [R in Rule]?: string | undefined };
export type Verdict = Omit<TraitHealth, 'type'>;

/** A workload or a trait whose objects all exist. */
export interface Subject {
  rules: Rules;
  parameter: unknown;
  context: Record<string, unknown>;
}

const SELECT: Record<Rule, Query['select']> = {
  details: selectDetails,
  healthPolicy: (t) => `${t}.isHealth & bool`,
  customStatus: (t) => `${t}.message & string`,
};

interface Trial {
  subject: Subject;
  remaining: Rule[];
  healthy: boolean;
  message?: string;
  details?: Details;
  problems: string[];
}

/** Turns each subject into a verdict. All rules share one batch, except those that wait for `context.status`. */
export async function applyRules(found: (Subject | Verdict)[], cue: Cue): Promise<Verdict[]> {
  const all = found.map((one) => ('rules' in one ? trialOf(one) : one));
  const trials = all.filter((one) => 'subject' in one);
  while (trials.some(({ remaining }) => remaining.length > 0)) {
    const round = trials.flatMap((trial) => takeReady(trial).map((rule) => ({ trial, rule })));
    const answers = await cue.query(round.map(({ trial, rule }) => queryFor(trial, rule)));
    for (const [i, { trial, rule }] of round.entries()) {
      const answer = answers[i];
      if (answer instanceof ApplicationError) trial.problems.push(answer.message);
      else record(trial, rule, answer?.value);
    }
  }
  return all.map((one) => ('subject' in one ? verdictOf(one) : one));
}

function trialOf(subject: Subject): Trial {
  const remaining = RULES.filter((rule) => subject.rules[rule]?.trim());
  return { subject, remaining, healthy: !remaining.includes('healthPolicy'), problems: [] };
}

function takeReady({ subject, remaining }: Trial): Rule[] {
  const waits = remaining.findIndex((rule, i) => i > 0 && readsContext(subject.rules[rule] ?? '', 'status'));
  return remaining.splice(0, waits < 0 ? remaining.length : waits);
}

function queryFor({ subject, healthy, details }: Trial, rule: Rule): Query {
  const status = { details: details?.values, healthy: rule === 'customStatus' ? healthy : undefined };
  const snippet = subject.rules[rule] ?? '';
  return {
    label: rule,
    // Messages are written with one `if` for an absent field and the next for its contents. Health is never guessed so.
    template: rule === 'customStatus' ? withGuardedConditions(snippet) : snippet,
    parameter: subject.parameter,
    context: { ...subject.context, status },
    select: SELECT[rule],
  };
}

function record(trial: Trial, rule: Rule, value: unknown): void {
  if (rule === 'details') trial.details = detailsFrom(value, trial.subject.rules.details ?? '');
  else if (rule === 'healthPolicy') trial.healthy = value === true;
  else trial.message = String(value);
}

function verdictOf({ healthy, message, details, problems }: Trial): Verdict {
  const text = [message, ...problems].filter(Boolean).join('; ').slice(0, LONGEST_MESSAGE);
  const hasDetails = details && Object.keys(details.shown).length > 0;
  return { healthy, ...(text && { message: text }), ...(hasDetails && { details: details.shown }) };
}

// What happens after an Application is created. A scenario lists its stages in order; `afterwards` follows the switch.
import { createHash } from 'node:crypto';
import { COMMANDS } from './commands.ts';
import { POLICIES } from './policies.ts';
import { VERSIONS } from './versions.ts';
import { WORKFLOWS } from './workflows.ts';

const GROUPS = { policies: POLICIES, versions: VERSIONS, workflows: WORKFLOWS, commands: COMMANDS };

export const SCENARIOS = Object.entries(GROUPS).flatMap(([group, scenarios]) =>
  Object.entries(scenarios).map(([title, { afterwards, ...stages }]) => {
    const id = `scenarios/${group}/${title}`;
    const namespace = `scenario-${createHash('sha256').update(id).digest('hex').slice(0, 6)}`;
    return {
      id,
      namespace,
      namespaces: [namespace],
      needsCommand: scenarios === COMMANDS,
      stages: Object.entries(stages).map(([name, act]) => ({ name, act })),
      last: afterwards && { name: 'afterwards', act: afterwards },
    };
  }),
);

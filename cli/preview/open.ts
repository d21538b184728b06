import { programSettings } from '../cluster/programs.ts';
import type { FunctionSource } from '../functions.ts';
import { deploymentFor, type Flags, type Home, type Situation } from '../kit/index.ts';
import { Preview } from './preview.ts';
import type { Secrets } from './secrets.ts';

/** The function, with the settings that it is installed with, where it can do no harm. */
export async function openPreview(
  source: FunctionSource,
  flags: Flags,
  home: Home,
  secrets?: Secrets,
): Promise<{ preview: Preview; installed: Situation['installed'] }> {
  const deployment = await deploymentFor(source, flags, { home, env: await programSettings(source.definition) });
  return { preview: new Preview(deployment, secrets), installed: deployment.installed };
}

import { CLUSTER_PROGRAMS, findPrograms } from '../cli/cluster/programs.ts';

// Installs what is missing before any test's clock is running.
export default async function setup() {
  await findPrograms([...CLUSTER_PROGRAMS, 'cue']);
}

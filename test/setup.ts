import type { TestProject } from 'vitest/node';
import { makeTempFolder } from '../cli/cluster/processes.ts';
import { CLUSTER_PROGRAMS, findPrograms } from '../cli/cluster/programs.ts';

export default async function setup(project: TestProject) {
  // Installs what is missing before any test's clock is running.
  await findPrograms([...CLUSTER_PROGRAMS, 'cue']);

  let bundles = makeTempFolder();
  project.provide('bundles', bundles.path);
  project.onTestsRerun(async () => {
    await bundles.remove();
    bundles = makeTempFolder();
    project.provide('bundles', bundles.path);
  });
  return () => bundles.remove();
}

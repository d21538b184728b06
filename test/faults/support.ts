import { builtInFunctions } from '../../cli/functions.ts';

export const MINUTE = 60_000;
export const TRANSITIONS = { lastTransitionTime: 'A condition rightly changes when a call fails, and changes back.' };
export const key = (name) => ({ namespace: 'default', name });

/** `shared` goes into each of a function's scenarios. */
export function scenariosOf(functionName, shared, byName) {
  const source = builtInFunctions.find(({ definition }) => definition.name === functionName);
  return Object.entries(byName).map(([name, scenario]) => ({
    ...shared,
    ...scenario,
    name,
    source,
    setAside: { ...shared.setAside, ...scenario.setAside },
  }));
}

/** Starts again if a pass wrote in between. */
async function onCurrent(api, kind, name, write) {
  try {
    return await write(await api.get(kind.unchecked, kind.namespaced ? key(name) : { name }));
  } catch (error) {
    if (error.code !== 409) throw error;
    return onCurrent(api, kind, name, write);
  }
}

export const edit = ({ api }, kind, name, changes) =>
  onCurrent(api, kind, name, (read) => api.patch(kind.unchecked, read, changes));
export const editStatus = ({ api }, kind, name, status) =>
  onCurrent(api, kind, name, (read) => api.patchStatus(kind.unchecked, read, status));
export const remove = ({ api }, kind, name) => onCurrent(api, kind, name, (read) => api.delete(kind, read));

export const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => [
  { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true },
];

/** Runs the steps in order, each with the world. */
export const steps =
  (...all) =>
  async (world) => {
    for (const step of all) await step(world);
  };
export const settle = (world) => world.settle();
export const skip = (ms) => (world) => world.skip(ms);

import { rethrowIfLostRace } from '../errors.ts';
import type { Instance } from '../model.ts';
import type { Courier } from './courier.ts';
import type { Report } from './delivery.ts';
import { isNear } from './in-order.ts';
import { gives } from './values/declared.ts';
import type { Values } from './values/index.ts';

/** Renders and judges again what earlier passes delivered. Gives the errors of those that could not be judged. */
export async function review(
  instances: Instance[],
  courier: Courier,
  openValues: () => Promise<Values>,
): Promise<unknown[]> {
  const started = new Map<Instance, Promise<Report>>();
  function start(instance: Instance): Promise<Report> {
    const report =
      started.get(instance) ??
      (instance.component.inputs?.length
        ? recoverInputs(instance).then(() => courier.review(instance))
        : courier.review(instance));
    started.set(instance, report);
    return report;
  }

  /** KubeVela stores no values under `deploy`, and ours may have been deleted. The live objects still have them. */
  async function recoverInputs(instance: Instance): Promise<void> {
    const values = await openValues();
    try {
      for (const { from } of instance.component.inputs ?? []) {
        const giver = instances.find((other) => gives(other.component, from) && isNear(other, instance));
        if (!giver || (await values.isKnown(from, instance))) continue;
        const { rendered } = await start(giver);
        if (rendered) await values.share(rendered);
      }
    } catch (error) {
      // The value stays missing, and the review says so.
      rethrowIfLostRace(error);
    }
  }

  const reports = await Promise.all(instances.map(start));
  return reports.flatMap((report) => (report.state === 'failed' ? [report.error] : []));
}

// Puts the inputs into instances on their way to delivery, and keeps what became of each.
import { rethrowIfLostRace } from '../errors.ts';
import type { Instance } from '../model.ts';
import { type Delivery, type DeliveryTools, openDelivery, type Report } from './delivery.ts';
import type { Values } from './values/index.ts';

export interface Courier extends Delivery {
  /** By the instance as it was planned. */
  reports: Map<Instance, Report>;
}

export function openCourier(tools: DeliveryTools, upcoming: Instance[], openValues: () => Promise<Values>): Courier {
  // One with inputs cannot be rendered ahead of its turn.
  const delivery = openDelivery(
    tools,
    upcoming.filter(({ component }) => !component.inputs?.length),
  );
  const reports = new Map<Instance, Report>();

  async function withInputs(instance: Instance, serve: Delivery['deliver']): Promise<Report> {
    const values = await openValues();
    const report = await values.filled(instance).then(serve, (error: unknown): Report => {
      rethrowIfLostRace(error);
      return { state: 'failed', error };
    });
    return report.state === 'failed' ? { ...report, error: values.maskError(report.error) } : report;
  }

  const recording =
    (serve: Delivery['deliver']): Delivery['deliver'] =>
    async (instance) => {
      const report = await (instance.component.inputs?.length ? withInputs(instance, serve) : serve(instance));
      reports.set(instance, report);
      return report;
    };
  return { reports, deliver: recording(delivery.deliver), review: recording(delivery.review) };
}

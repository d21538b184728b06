import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { listenOnLoopback } from '../../cli/cluster/index.ts';

const flat = (attributes = []) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

/** An OTLP/HTTP collector for one test. `spans` and `metrics` read what came as JSON. */
export async function startCollector({ hangs = false } = {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ path: request.url, headers: request.headers, body: await buffer(request) });
    if (!hangs) response.end();
  });
  const url = `http://127.0.0.1:${await listenOnLoopback(server)}`;
  onTestFinished(() => server.close().closeAllConnections());
  const sent = (field) => requests.flatMap(({ body }) => JSON.parse(body)[field] ?? []);
  return {
    url,
    requests,
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' },
    spans: () =>
      sent('resourceSpans').flatMap(({ resource, scopeSpans }) =>
        scopeSpans[0].spans.map((span) => ({
          ...span,
          attributes: flat(span.attributes),
          resource: flat(resource.attributes),
        })),
      ),
    metrics: () =>
      sent('resourceMetrics').flatMap(({ scopeMetrics }) =>
        scopeMetrics[0].metrics.flatMap(({ name, sum, histogram = sum }) =>
          histogram.dataPoints.map((point) => ({
            ...point,
            name,
            isDelta: histogram.aggregationTemporality === 1,
            attributes: flat(point.attributes),
          })),
        ),
      ),
  };
}

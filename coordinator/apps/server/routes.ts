import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { Hono } from 'hono';
import type { DrillRequest } from '../../../operators/operator.ts';
import { QueryError, UsageError, quoted } from '../../../protocol/errors.ts';
import { parsedJson } from '../../../protocol/formats/json/values.ts';
import { isRowObject } from '../../../protocol/formats/memory/objects.ts';
import type { Cluster } from '../../api/cluster.ts';
import { MOST_BODY_BYTES } from '../../connectors/body.ts';
import type { Pieces } from '../../connectors/pieces.ts';
import { Turns } from '../../waiting/turns.ts';
import { livePage } from '../views/page.ts';
import type { Catalog } from './catalog.ts';
import { optionsFrom } from './definition.ts';
import { Intake, checkSite, checkToken } from './guards.ts';
import { metricsOf } from './metrics.ts';
import { Refusal } from './refusal.ts';
import type { StandingQuery } from './standing-query.ts';
import { sendAnswers } from './subscription.ts';

const MOST_TEXT_BYTES = 1 << 20;
const LONGEST_KEY = 255;

const textFrom = (body: Pieces): string => new TextDecoder().decode(Buffer.concat(body));

function describe({ definition, statement, failure, misfit, stats, answers, job }: StandingQuery): object {
  const { name, text, streams, options } = definition;
  const verb = statement?.verb ?? '';
  const health = { error: (failure ?? misfit)?.message, stats: { ...stats, answers: answers.count } };
  return { name, text, verb, stream: streams[0], streams, options, ...health, notices: job?.notices.slice(-10) };
}

function drillFrom(text: string): DrillRequest {
  const request = parsedJson(text || '{}');
  const isFit = ([name, value]: [string, unknown]): boolean =>
    ['by', 'where', 'having'].includes(name) &&
    (name === 'by' ? [value].flat() : [value]).every((each) => typeof each === 'string');
  if (isRowObject(request) && Object.entries(request).every(isFit)) return request as DrillRequest;
  throw new UsageError(`A drill is JSON such as {"by": ["site"], "where": "region = 'US'", "having": "slope > 0"}.`);
}

export function routes(catalog: Catalog, cluster: Cluster, token: string | undefined) {
  const app = new Hono<{ Bindings: HttpBindings }>();
  const intake = new Intake();
  let page: ReturnType<typeof livePage> | undefined;
  // Each costs a copy of a query's state.
  const peeks = new Turns();
  const peek = (query: StandingQuery, drill?: DrillRequest): Promise<object[]> => {
    if (query.failure) throw new Refusal(409, `The query has failed: ${query.failure.message}`);
    return peeks.take(() => query.current(drill));
  };

  app.onError((error, c) => {
    const isBad = error instanceof UsageError || error instanceof QueryError;
    const status = error instanceof Refusal ? error.status : isBad ? 400 : 500;
    if (status === 401) c.header('WWW-Authenticate', 'Bearer');
    if (status === 429) c.header('Retry-After', '1');
    return c.json({ error: error.message }, status);
  });
  app.notFound((c) => c.json({ error: `There is no ${c.req.method} ${quoted(c.req.path)}.` }, 404));
  app.use((c, next) => {
    checkSite(c.env.incoming, token !== undefined);
    c.env.outgoing.setHeader('X-Content-Type-Options', 'nosniff').setHeader('Cache-Control', 'no-store');
    return next();
  });

  // These hold no data, so they come before the token.
  app.get('/', (c) => {
    const { html, contentSecurityPolicy } = (page ??= livePage());
    return c.html(html, 200, { 'Content-Security-Policy': contentSecurityPolicy });
  });
  app.get('/healthz', (c) => c.text('ok\n'));
  app.use((c, next) => {
    if (token !== undefined) checkToken(c.env.incoming, token);
    return next();
  });

  app.get('/stats', async (c) => c.json(await cluster.stats()));
  app.get('/metrics', async (c) =>
    c.text(metricsOf([...catalog.queries.values()], await cluster.stats(), intake), 200, {
      'Content-Type': 'text/plain; version=0.0.4; charset=utf-8',
    }),
  );

  app.get('/queries', (c) => c.json([...catalog.queries.values()].map(describe)));
  app.get('/queries/:name', (c) => c.json(describe(catalog.query(c.req.param('name')))));
  app.put('/queries/:name', (c) =>
    intake.withBody(c.env.incoming, MOST_TEXT_BYTES, async (body) => {
      const name = c.req.param('name');
      const isNew = await catalog.put(name, textFrom(body), optionsFrom(c.req.queries()));
      return c.json(describe(catalog.query(name)), isNew ? 201 : 200);
    }),
  );
  app.delete('/queries/:name', async (c) => {
    await catalog.delete(c.req.param('name'));
    return c.body(null, 204);
  });

  app.get('/queries/:name/answers', (c) => {
    const { answers } = catalog.query(c.req.param('name'));
    const after = c.req.header('Last-Event-ID') || c.req.query('after') || '0';
    if (!/^\d{1,15}$/.test(after)) throw new UsageError(`An answer's id is a whole number, not ${quoted(after)}.`);
    if (c.env.incoming.method === 'HEAD') return c.body(null);
    sendAnswers(answers, Number(after), c.req.header('Accept')?.includes('text/event-stream') ?? false, c.env.outgoing);
    return RESPONSE_ALREADY_SENT;
  });
  app.get('/queries/:name/current', (c) =>
    intake.withBody(c.env.incoming, 0, async () => c.json(await peek(catalog.query(c.req.param('name'))))),
  );
  app.post('/queries/:name/drill', (c) =>
    intake.withBody(c.env.incoming, MOST_TEXT_BYTES, async (body) =>
      c.json(await peek(catalog.query(c.req.param('name')), drillFrom(textFrom(body)))),
    ),
  );

  app.post('/streams/:name{.+}', (c) => {
    const stream = catalog.stream(c.req.param('name'));
    const key = c.req.header('Idempotency-Key') ?? '';
    if (key.length > LONGEST_KEY) throw new UsageError(`An Idempotency-Key has at most ${LONGEST_KEY} characters.`);
    if (/^multipart\//i.test(c.req.header('Content-Type') ?? ''))
      throw new Refusal(415, 'Send the rows as the body itself, as curl --data-binary does, and not as a form.');
    return intake.withBody(c.env.incoming, MOST_BODY_BYTES, async (body) => c.json(await stream.post(body, key)));
  });
  return app;
}

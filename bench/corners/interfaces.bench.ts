/** Every verb through every way in, on one stream, small and large. */
import { scaled } from '../measure.ts';
import { timeCorners } from './corner.ts';
import { PATTERN, TOP, conf, events, trend } from './questions.ts';
import { WAYS } from './ways.ts';

const corners = Object.entries({ small: 1000, large: scaled(10_000_000) }).flatMap(([size, rows]) =>
  Object.entries({ TREND: trend(rows), CONF: conf(rows), TOP, PATTERN }).flatMap(([verb, question]) =>
    Object.entries(WAYS).map(([name, way]) => ({
      name: `${size} ${verb}, ${name}`,
      rows,
      only: question.only,
      family: `${size} ${verb}`,
      prepare: () => way(events(rows), question),
    })),
  ),
);
await timeCorners('Verbs by interface, beside DuckDB', corners);

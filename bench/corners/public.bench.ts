/** Public CSV files as they are published, with their rows repeated. `BENCH_PUBLIC` names their folder. */
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scaled } from '../measure.ts';
import { timeCorners, type Corner } from './corner.ts';
import { made } from './inputs.ts';
import { reading, type Question } from './questions.ts';
import { byLibrary, byPeer } from './ways.ts';

const BYTES = scaled(300_000_000);

const line = (measure: string, time: string, by: string, from = ''): Question => ({
  text: `FROM input (${from}PROBABILITY 1) TREND ${measure} PER 1 day BY ${by} RETURN ${by}, count, slope`,
  sql: (source) => `SELECT ${by}, count(${measure}), regr_slope(${measure}, epoch(${time}) / 86400)
    FROM ${source} WHERE ${measure} IS NOT NULL GROUP BY ALL`,
});

const CASES: [file: string, verb: string, question: Question][] = [
  ['weather.csv', 'TREND', line('temp', 'time_hour', 'origin', 'TIME time_hour, ')],
  ['earthquakes.csv', 'TREND', line('mag', 'time', 'net')],
  [
    'birds.csv',
    'TREND',
    reading(
      'FROM birds (PROBABILITY confidence) TREND COUNT(*) PER 1 day BY common_name',
      ['epoch(time)', 'confidence'],
      ['common_name'],
    ),
  ],
  [
    'fires.csv',
    'TOP',
    reading(
      `FROM fires (TIME TIMESTAMP(acq_date || ' ' || acq_time, 'yyyy-MM-dd HHmm'), PROBABILITY confidence / 100)
       TOP 10 BY frp WITHIN 1 day EMIT EVERY 1 day`,
      ['epoch(acq_date)', 'confidence', 'frp'],
      ['acq_time'],
    ),
  ],
];

function cornerOf(folder: string, [file, verb, { text, sql, only }]: (typeof CASES)[number]): Corner[] {
  if (!existsSync(join(folder, file))) return (console.log(`\n${folder} has no ${file}, so it is skipped.`), []);
  const all = readFileSync(join(folder, file), 'utf8');
  const header = all.slice(0, all.indexOf('\n') + 1);
  const body = `${all.slice(header.length).trimEnd()}${header.endsWith('\r\n') ? '\r\n' : '\n'}`;
  const copies = Math.ceil(BYTES / body.length);
  const prepare = async () => {
    const path = await made(`${file} ${copies}`, 'csv', (part) => {
      writeFileSync(part, header);
      for (let copy = 0; copy < copies; copy++) appendFileSync(part, body);
    });
    return {
      ours: () => byLibrary(text, path),
      theirs: () => byPeer(sql(`read_csv('${path}', nullstr = ['', 'NA'])`)),
    };
  };
  return [{ name: `${file}, ${verb}`, rows: copies * (body.split('\n').length - 1), only, prepare }];
}

const folder = process.env.BENCH_PUBLIC;
if (folder)
  await timeCorners(
    'Public files, beside DuckDB',
    CASES.flatMap((each) => cornerOf(folder, each)),
  );
else
  console.log(
    `\nTiming public files is skipped: set BENCH_PUBLIC to a folder with ${CASES.map(([file]) => file).join(', ')}.`,
  );

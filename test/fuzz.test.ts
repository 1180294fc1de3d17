/** Our own parsers, on mutated input: each reads it or refuses it with a message. `FUZZ_RUNS` is the number for each. */
import { tableFromArrays, tableToIPC } from '@uwdata/flechette';
import { expect, test } from 'vitest';
import { frameAt, frameFrom } from '../coordinator/checkpoint/frames.ts';
import { arrowSizeOf } from '../coordinator/connectors/arrow-size.ts';
import { readNetwork } from '../operators/bayes/networks.ts';
import { parseQuery } from '../operators/plan/plan.ts';
import { ManyworldsError } from '../protocol/errors.ts';
import { CSV } from '../protocol/formats/csv/format.ts';
import { readingFrom } from '../protocol/formats/values/values.ts';
import { dice } from './worlds.ts';

const RUNS = Number(process.env.FUZZ_RUNS ?? 3000);
const SLOWEST_MS = 5000;

/** Deletes, repeats or moves a few pieces, or puts in odd ones. */
function mutated(pieces, oddities, die) {
  const all = [...pieces];
  for (let edits = die.below(4); edits >= 0; edits--) {
    const from = die.below(all.length);
    const put = die.pick([[], [die.pick(oddities)], [die.pick(pieces)], all.slice(from, from + die.below(8))]);
    all.splice(die.below(all.length), die.below(3), ...put);
  }
  return all;
}

async function fuzz(samples, oddities, parse) {
  const die = dice(Number(process.env.FUZZ_SEED ?? 0));
  const outcomes = { read: 0, refused: 0 };
  for (let run = 0; run < RUNS; run++) {
    const pieces = mutated(die.pick(samples), oddities, die);
    const start = performance.now();
    try {
      outcomes[(await parse(pieces)) === false ? 'refused' : 'read']++;
    } catch (error) {
      if (!(error instanceof ManyworldsError)) throw new Error(`On ${JSON.stringify(pieces.join(''))}: ${error.stack}`);
      outcomes.refused++;
    }
    if (performance.now() - start > SLOWEST_MS) throw new Error(`Slow on ${JSON.stringify(pieces.join(''))}`);
  }
  expect(Math.min(outcomes.read, outcomes.refused)).toBeGreaterThan(0);
}

const tokensOf = (text) => text.match(/\s*(?:'[^']*'|[\w.]+|\S)/g);
const ODD_TOKENS = [
  ' 0',
  ' -1',
  ' 1e999',
  ' 1e-999',
  ' 99999999999',
  ' NULL',
  " ''",
  ' "',
  " '",
  ' *',
  ' (',
  ' )',
  ' [',
  ' {',
  ' }',
  ' ;',
  ' __proto__',
  ' constructor',
  '\0',
];

test('CSV', { timeout: 0 }, () => {
  const samples = [
    'time,site,value\n2024-03-01T10:00:00.5+01:00,north,-12.5\n2024-03-02,south,0.12345678901234567\n2024-03-03,north,7\n',
    'A title\r\n\r\ntime;site;value\r\n1 Mar 2024;"a;""b""\n";1.234,5\r\n;;\r\n',
    '#time  site value\n#s - m\n1  a  2\n',
  ];
  const hints = { words: new Set(['time', 'site', 'value']) };
  return fuzz(
    samples.map((text) => text.split('')),
    '",;\n\r #.-\0\xff\t'.split(''),
    (pieces) => {
      const bytes = Buffer.from(`${pieces.join('')}\n`, 'latin1');
      const head = CSV.head(bytes, true, hints);
      if (!head) return false;
      const body = bytes.subarray(head.length);
      const input = head.input(new Uint8Array(body.subarray(0, body.lastIndexOf(head.newline) + 1)));
      const rows = CSV.open({ ...input, wanted: Object.entries({ time: 'date', site: 'text', value: 'number' }) });
      const faults = [...rows.faults];
      const reading = readingFrom({}, (fault) => faults.push(fault));
      rows.dates('time', reading);
      const [{ codes, values }, numbers] = [rows.values('site', reading), rows.numbers('value', reading)];
      // The pass that fills the columns must agree with the one that reads a single row.
      const typing = { reading, kinds: new Map([['value', 'number']]) };
      const isClear = ['site', 'value'].every((name) => rows.columns.filter((other) => other === name).length === 1);
      // A column is a little more lenient with numbers: it takes NUL for a space, and 4, for 4.
      for (let at = 0; isClear && !bytes.includes(0) && at < rows.length; at++) {
        const { site, value } = rows.row(at, typing);
        const agrees = site === values[codes[at]] && `${parseFloat(value)}` === `${numbers[at]}`;
        if (!agrees && !faults.some(({ row }) => row === at)) throw new Error(`Row ${at} is read in two ways`);
      }
      if (rows.faults.length === 0) CSV.open(rows.subset(Int32Array.from({ length: rows.length }, (_, row) => row)));
      for (const { row } of faults) rows.lineOf(row);
      return faults.length === 0;
    },
  );
});

test('queries', { timeout: 0 }, () => {
  const samples = [
    "FROM s (TIME time, PROBABILITY CONF(n ± 1 > 2)) TREND SUM(CASE WHEN word LIKE 'a%' THEN COALESCE(n, 0) ELSE -m END ± 2) PER 1 day BY ROLLUP(word, HOUR(time) AS h) WHERE n IN (1, NULL) AND time - until BETWEEN 1 hour AND 2 days WITHIN 1 week HAVING slope > 0 OR word IS NULL ORDER BY h DESC LIMIT 3 RETURN cell, FORECAST(1 day) * 2",
    'TREND n ± m PER 1 hour BY CUBE(word) WITHIN 1 day HAVING CONF(slope > 1) > 0.9 AND count > 2 EMIT EVERY 1 hour ON CHANGE FOR 2 hours UNTIL slope < 0',
    'FROM s (ALTERNATIVES BY word) TOP 3 BY n ASC USING PT_K(0.3) PARTITION BY type WITHIN 10 EVENTS EMIT ON CHANGE RETURN word, n * 2 AS twice',
    'PATTERN SEQ(A a, B{2,5} b[], ~(C c), (A|B) d) WHERE [word] AND b[i].n > b[i-1].n AND AVG(b[].n) < d.m WITHIN 1 hour USING SKIP_TILL_ANY_MATCH HAVING CONF(*) > 0.5 RETURN a.n, b.LEN, EXPLAIN',
    'PATTERN EXISTS SEQ(A{3} p[]) PARTITION BY word WITHIN 10 seconds EMIT EVERY 1 minute',
  ];
  const kinds = { time: 'date', until: 'date', n: 'number', m: 'number', word: 'text', type: 'text' };
  const schema = { isOpen: false, columns: Object.entries(kinds).map(([name, looksLike]) => ({ name, looksLike })) };
  return fuzz(samples.map(tokensOf), ODD_TOKENS, async (pieces) =>
    (await parseQuery(pieces.join(''))).plan(schema, {}),
  );
});

test('BIF', { timeout: 0 }, () => {
  const sample = `network n { } variable rain { type discrete [ 2 ] { yes, no }; } variable wet { type discrete [ 3 ] { dry, damp, soaked }; property x; }
    probability ( rain ) { table 0.2, 0.8; } probability ( wet | rain ) { (yes) 0.1, 0.2, 0.7; (no) 0.8, 0.1, 0.1; }`;
  return fuzz([tokensOf(sample)], ODD_TOKENS, (pieces) => readNetwork(pieces.join('')));
});

test('Arrow headers, as the server weighs them', { timeout: 0 }, () => {
  const bytes = tableToIPC(tableFromArrays({ time: [1, 2, 3], site: ['a', 'b', 'a'] }, { maxBatchRows: 2 }), {});
  return fuzz([Array.from(bytes)], [0, 1, 127, 128, 255], (pieces) => {
    const body = Buffer.from(pieces);
    const size = arrowSizeOf([body]);
    const cut = pieces.length % 97;
    expect(arrowSizeOf([body.subarray(0, cut), body.subarray(cut)])).toEqual(size);
    return size.bytes > 0;
  });
});

test('checkpoints, which are read only if they are as they were written', { timeout: 0 }, () => {
  const table = { position: 7, keyGroups: [Uint8Array.of(1, 2, 3)], pace: 'live' };
  const bytes = Array.from(Buffer.concat(frameFrom(table)));
  return fuzz([bytes], [0, 1, 127, 128, 255], (pieces) => {
    const frame = frameAt(Buffer.from(pieces), 0);
    if ('table' in frame) expect(frame.table).toEqual(table);
    return 'table' in frame;
  });
});

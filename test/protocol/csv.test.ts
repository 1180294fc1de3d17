import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { wholeRows } from '../../protocol/formats/csv/scanner.ts';
import { openInput } from '../../protocol/formats/input.ts';
import { readingFrom } from '../../protocol/formats/values/values.ts';
import { answersOf, expectClose, fileWith } from '../harness.ts';

const RUNS = { seed: 1, numRuns: 1500 };
const reading = readingFrom({});
const dialectOf = (columns, separator = ',') => ({ separator: separator.charCodeAt(0), newline: 10, columns });
const open = (text, dialect, wanted?) =>
  openInput({ format: 'csv', dialect, bytes: new Uint8Array(Buffer.from(text)), wanted });

/** Where a batch is cut is a stored format, so it is spelled out here once more. */
function lastEndOfRow(text: string): number {
  const rows = /^(?:(?:(?<=(?:^|[,\n]) *)"(?:[^"]|"")*"(?!")|(?<!(?:^|[,\n]) *)"|[^"\n])*\n)*/.exec(text);
  return rows![0].length;
}

describe('the scanner', () => {
  const tables = (characters) =>
    fc.integer({ min: 1, max: 5 }).chain((width) => {
      const field = fc.string({ unit: fc.constantFrom(...characters), maxLength: 11 });
      return fc.array(fc.array(field, { minLength: width, maxLength: width }), { minLength: 1, maxLength: 30 });
    });
  const spelled = (table, separator, newline) =>
    table
      .map(
        (row) =>
          row
            .map((field) => (/[",;\t\r\n ]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field))
            .join(separator) + newline,
      )
      .join('');

  test.each([
    ['plain', ['a', 'b', '1', 'é', '€', '\u0001x']],
    ['quoted', ['a', 'b', ' a', '"a', ',', ';', '\n', '\r\n', '\t', 'é']],
  ])('reads %s fields as csv-parse does', (_, characters) => {
    const property = fc.property(
      tables(characters),
      fc.constantFrom(',', ';', '\t'),
      fc.constantFrom('\n', '\r\n'),
      fc.subarray(['c0', 'c1', 'c2', 'c3', 'c4']),
      (table, separator, newline, wanted) => {
        const text = spelled(
          table.filter((row) => row.some((field) => /[a-zé€\d]/.test(field))),
          separator,
          newline,
        );
        const expected = parse(text, { delimiter: separator, record_delimiter: newline }).map((row) =>
          row.map((field) => field || null),
        );
        const columns = table[0].map((__, at) => `c${at}`);
        const rows = open(
          text,
          dialectOf(columns, separator),
          wanted.map((column) => [column, 'text']),
        );
        const coded = columns.map((column) => rows.values(column, reading));
        expect(rows.faults).toEqual([]);
        expect(expected.map((__, row) => Object.values(rows.row(row)))).toEqual(expected);
        expect(
          Array.from({ length: rows.length }, (__, row) => coded.map(({ codes, values }) => values[codes[row]])),
        ).toEqual(expected);
        for (const { values } of coded) expect(new Set(values).size).toBe(values.length);
      },
    );
    fc.assert(property, RUNS);
  });

  // No row is plain where the separator is a digit, so the same text with one is read by the scanner alone.
  test('reads any text the quick way as the scanner does', () => {
    const pieces = ['a', '1', '23', '.', '-', '"', '""', '"b"', ' ', '#', '\r', ',', '\n', '2024-03-01', '1234567'];
    const field = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 3 });
    const lines = fc.array(fc.tuple(field, field, field), { maxLength: 20 });
    const kind = fc.constantFrom('number', 'date', 'text', undefined);
    const property = fc.property(lines, fc.tuple(kind, kind, kind), (table, kinds) => {
      const text = table.map((row) => `${row.join(',')}\n`).join('');
      const wanted = ['x', 'y', 'z'].map((column, at) => [column, kinds[at]] as const).filter(([, kind]) => kind);
      const outline = (separator) => {
        const rows = open(text.replaceAll(',', separator), dialectOf(['x', 'y', 'z'], separator), wanted);
        const isQuotedSeparator = (row) => Object.values(rows.row(row)).join('').includes(separator);
        const columns = wanted.map(([column, kind]) => {
          if (kind !== 'text') return [...rows[kind === 'date' ? 'dates' : 'numbers'](column, reading)];
          const { codes, values } = rows.values(column, reading);
          return Array.from(codes, (code) => values[code]);
        });
        return {
          lines: rows.lines,
          faults: rows.faults.map(({ row, problem }) => [rows.lineOf(row), problem]),
          rows: Array.from(
            { length: rows.length },
            (_, row) => isQuotedSeparator(row) || columns.map((all) => all[row]),
          ),
        };
      };
      expect(outline(',')).toEqual(outline('9'));
    });
    fc.assert(property, RUNS);
  });

  test('reads many columns of long batches, whose lines may be of any length', () => {
    const columns = Array.from({ length: 40 }, (_, at) => `c${at}`);
    const table = Array.from({ length: 1500 }, (_, row) =>
      columns.map((__, at) =>
        at % 2 ? (row * at) / 8 : `${(row * at) % 700}`.padEnd(row % 499 || at !== 2 ? 0 : 70_000, 'x'),
      ),
    );
    const wanted = columns.map((column, at) => [column, at % 2 ? 'number' : 'text']);
    const rows = open(table.map((row) => `${row.join(',')}\r\n`).join(''), dialectOf(columns), wanted);
    columns.forEach((column, at) => {
      const coded = at % 2 ? undefined : rows.values(column, reading);
      const read = coded ? Array.from(coded.codes, (code) => coded.values[code]) : [...rows.numbers(column, reading)];
      expect(read).toEqual(table.map((row) => row[at]));
    });
  });

  test('passes over many unused fields, and counts the lines in quotes', () => {
    const field = fc.constantFrom('', '1', '12.345', 'some_words', 'é€', 'two words', '"a,\n""b"', '""');
    const lines = fc.array(fc.array(field, { minLength: 30, maxLength: 30 }), { minLength: 1, maxLength: 8 });
    const columns = Array.from({ length: 31 }, (_, at) => `c${at}`);
    const property = fc.property(lines, fc.constantFrom(0, 12, 30), (table, at) => {
      const text = table.map((row, number) => `${row.toSpliced(at, 0, `${number}`).join(',')}\n`).join('');
      const rows = open(text, dialectOf(columns), [[columns[at], 'number']]);
      expect([...rows.numbers(columns[at], reading)]).toEqual([...table.keys()]);
      expect(rows.lines).toBe(text.split('\n').length - 1);
    });
    fc.assert(property, { ...RUNS, numRuns: 300 });
  });

  test('cuts any text only where it would end a row anyway', () => {
    const texts = fc.string({ unit: fc.constantFrom('a', '"', '"', ',', '\n', ' '), maxLength: 60 });
    const property = fc.property(texts, fc.nat(60), (body, length) => {
      const [text, dialect] = [`${body}\n`, dialectOf(['a', 'b'])];
      const cut = wholeRows(Buffer.from(text.slice(0, length)), dialect);
      const outline = (part) => {
        const rows = open(part, dialect);
        return Array.from({ length: rows.length }, (_, row) => [
          rows.row(row),
          rows.faults.find((fault) => fault.row === row)?.problem,
        ]);
      };
      expect(cut).toBe(lastEndOfRow(text.slice(0, length)));
      expect([...outline(text.slice(0, cut)), ...outline(text.slice(cut))]).toEqual(outline(text));
    });
    fc.assert(property, RUNS);
  });

  test('reads numbers as Number does, and refuses the rest', () => {
    const digits = fc.string({ unit: fc.constantFrom(...'00123456789..-e+x'.split('')), minLength: 1, maxLength: 10 });
    const doubles = fc
      .double({ noNaN: true, min: -1e21, max: 1e21 })
      .chain((number) => fc.constantFrom(String(number), (number % 1000).toFixed(16), (number % 1e6).toFixed(2)));
    const property = fc.property(
      fc.array(fc.oneof(digits, doubles), { maxLength: 30 }),
      fc.constantFrom('\n', '\r\n'),
      (texts, newline) => {
        const refused = new Set();
        const rows = open(texts.map((text) => `12.5.78,${text}${newline}`).join(''), dialectOf(['a', 'b']));
        const numbers = rows.numbers('b', { ...reading, report: ({ row }) => refused.add(row) });
        texts.forEach((text, row) => {
          if (/^[+-]?[1-9]\d{0,2}(\.\d{3}){2}$/.test(text)) return;
          const isNumber = Number.isFinite(Number(text)) && !text.includes('x');
          expect([text, numbers[row], refused.has(row)]).toEqual([text, isNumber ? Number(text) : NaN, !isNumber]);
        });
      },
    );
    fc.assert(property, RUNS);
  });

  test('reads ISO dates as Date does', () => {
    const dates = fc.date({ noInvalidDate: true, min: new Date('0001-01-02'), max: new Date('9999-12-30') });
    const property = fc.property(
      dates,
      fc.constantFrom(10, 16, 19, 23),
      fc.constantFrom('', 'Z', '+05:30', '-08:00'),
      (date, length, offset) => {
        const text = date.toISOString().slice(0, length) + (length > 10 ? offset : '');
        expect(open(`${text}\n`, dialectOf(['t'])).dates('t', reading)[0]).toBe(
          Date.parse(length > 10 && !offset ? `${text}Z` : text),
        );
      },
    );
    fc.assert(property, RUNS);
  });
});

describe('files as people save them', () => {
  const QUERY = 'TREND value PER 1 day BY site RETURN site, from, count, slope';
  const rowsIn = (separator, dates, numbers) => dates.map((date, at) => [date, 'x', numbers[at]].join(separator));
  const ISO = ['2024-03-01', '2024-03-02', '2024-03-03'];
  const PLAIN = ['1000.5', '1002', '1003.5'];
  const file = (header, rows, newline = '\n') => [header, ...rows].join(newline);
  test.each(
    Object.entries({
      'no last newline': file('time,site,value', rowsIn(',', ISO, PLAIN)),
      'a BOM and CRLF': file('\ufefftime,site,value', [...rowsIn(',', ISO, PLAIN), ''], '\r\n'),
      'returns alone': file('time,site,value', [...rowsIn(',', ISO, PLAIN), ''], '\r'),
      'tabs and capitals': file('TIME\tSite\tValue', rowsIn('\t', ISO, PLAIN)),
      'spaces after commas': file('time, site, value', rowsIn(', ', ISO, PLAIN)),
      'aligned text': file('#time  site  value\n#day   name  m', rowsIn('   ', ISO, PLAIN)),
      'decimal commas': file('time;site;value', rowsIn(';', ISO, ['1000,5', '1.002', '1.003,5'])),
      'thousands marks': file('time,site,value', rowsIn(',', ISO, ['"1,000.5"', '"1,002"', '"1,003.5"'])),
      'a title, a comment and empty rows': file('Value by site, over time\n# exported today\n\ntime,site,value', [
        ',,',
        ...rowsIn(',', ISO, PLAIN),
        '',
        ',,',
      ]),
      'a separator at the end of each line': file(
        'time,site,value,',
        rowsIn(',', ISO, PLAIN).map((row) => `${row},`),
      ),
      'a row of units': file('time,site,value\n(UTC),,°C', rowsIn(',', ISO, PLAIN)),
      'everything quoted': file(
        '"time","site","value"',
        rowsIn('","', ISO, PLAIN).map((row) => `"${row}"`),
      ),
      'other dates': file('time;site;value', rowsIn(';', ['2024/3/1', '2 Mar 2024', 'March 3, 2024 12:00 AM'], PLAIN)),
      'missing values': file('time,site,value', [
        ...rowsIn(',', ISO, PLAIN),
        '2024-03-02,x,NA',
        'null,x,1',
        '2024-03-02,x,',
      ]),
    }),
  )('%s', async (_, text) => {
    for (const batchRows of [undefined, 1]) {
      expectClose(await answersOf(QUERY, fileWith(text), { batchRows }), [
        { site: 'x', from: '2024-03-01T00:00:00Z', count: 3, slope: 1.5 },
      ]);
    }
  });

  test.each([
    [
      'time,site,value\n2024-03-01,"a\nb",1\n\n2024-03-02,x,abc\n',
      /\.csv, line 5, column value: "abc" is not a number/,
    ],
    [
      'time,site,value\n2024-03-01,x,1\n2024-03-02,x\n2024-03-03,x,1,2\n',
      /line 3: "2024-03-02,x" has 2 fields, but the header names 3 columns/,
    ],
    [
      'time,site,value\n2024-03-01,x,1\n2024-03-02,"x,1\n2024-03-03,x,1\n',
      /line 3: .* has a quote that is never closed/,
    ],
    ['time,site,value\n2024-02-30,x,1\n', /line 2, column time: "2024-02-30" is not a date/],
    ['time,site,value\n03/04/2024,x,1\n', /TIMESTAMP\(time, 'dd\/MM\/yyyy'\) or TIMESTAMP\(time, 'MM\/dd\/yyyy'\)/],
    [
      'time,site,value\n2024-03-01,"x,1\n2024-03-02,x,2\n2024-03-03,"x",1\n',
      /line 2: .* has text after a closing quote/,
    ],
    ['time,site,value\n2024-03-01,x,1\n#2,x\n', /line 3: "#2,x" has 2 fields/],
    ['time,value\n2024-03-01,1\ntime,site,value\n2024-03-02,x,1\n', /Unknown column site/],
    ['time;site;value\n2024-03-01;1,2;1.250\n', /column value: "1.250" could have a decimal point/],
    [
      'time;site;value\n2024-03-01;x;1.25\n2024-03-02;x;1,25\n',
      /"1,25" has , for its decimal mark, where its column has \./,
    ],
    ['time,site,value\n2024-03-01T10:00+25:99,x,1\n', /is not a date/],
    ['time,site,value\n2024-03-01,x,1e200\n', /too large a number/],
    ['time,site,value\n1850,x,1\n', /MAKE_TIMESTAMP\(time, 1, 1\)/],
    ['time;site;value\n2024-03-01;x;1,234\n', /decimal comma or a thousands mark/],
    ['time,site,value,prob\n2024-03-01,x,1,80\n', /column prob: "80" is not a probability.*prob \/ 100/],
    [Buffer.from('time,site,value\n2024-03-01,Orléans,1\n', 'latin1'), /column site: .* --encoding/],
    ['{"time":"2024-03-01","site":"x","value":1}\n{"time":', /line 2: .* is not a JSON object/],
  ])('%j is refused', (text, message) => expect(answersOf(QUERY, fileWith(text))).rejects.toThrow(message));

  test("a column's decimal mark does not depend on the other columns' text", async () => {
    const path = fileWith('time,host,tags,value\n1,192.168.100.101,"1,2",1.250\n2,192.168.100.101,"1,2",2.250\n');
    expect(await answersOf('TREND value PER 1 BY host, tags RETURN slope', path)).toEqual([{ slope: 1 }]);
  });

  test('a later file that lacks a column is refused', async () => {
    const paths = [fileWith('time,site,value\n1,a,1\n'), fileWith('time,station,value\n2,a,1\n')];
    await expect(answersOf("TREND value PER 1 WHERE site = 'a'", paths)).rejects.toThrow(
      /column site: is not in this file's header/,
    );
  });

  test('NDJSON names ignore letter case from line to line', async () => {
    const path = fileWith('{"time":1,"site":"a","value":1}\n{"Time":2,"Site":"a","VALUE":3}\n', 'ndjson');
    expect(await answersOf('TREND value PER 1 BY site RETURN site, slope', path)).toEqual([{ site: 'a', slope: 2 }]);
  });

  test("NDJSON may have Python's NaN", async () => {
    const path = fileWith('{"time":1,"site":"NaN","value":1}\n{"time":2,"site":"NaN","value":NaN}\n', 'ndjson');
    expect(await answersOf('TREND value PER 1 BY site RETURN site, count', path)).toEqual([{ site: 'NaN', count: 1 }]);
  });

  test('a header alone has no answers, whatever the durations', async () => {
    for (const per of ['1', '1 day'])
      expect(await answersOf(`TREND value PER ${per}`, fileWith('time,value\n'))).toEqual([]);
  });

  test('text stays text unless the query uses it as a number', async () => {
    const path = fileWith('time,id,value\n1,007,1\n1,7,1\n1,10,1\n1,NA,1\n1,,1\n');
    const ids = async (where) => (await answersOf(`TREND value PER 1 BY id ${where}`, path)).map(({ cell }) => cell.id);
    expect(await ids('')).toEqual(['007', '7', '10', 'NA', null]);
    expect(await ids('WHERE id > 0')).toEqual([7, 10]);
  });
});

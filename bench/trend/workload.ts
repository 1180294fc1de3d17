/** The cube of `manyworlds bench`, in the other forms that it is timed in. */
import { closeSync, openSync, writeSync } from 'node:fs';
import type { makeColumns } from '../../dist/coordinator/apps/bench/workloads/cube.js';

export * from '../../dist/coordinator/apps/bench/workloads/cube.js';

export type Workload = ReturnType<typeof makeColumns>;

/** The same columns in ordinary memory. */
export function unshared(columns: Workload): Workload {
  const copies = Object.entries(columns).map(([name, column]) => [
    name,
    'codes' in column ? { ...column, codes: column.codes.slice() } : column.slice(),
  ]);
  return Object.fromEntries(copies) as Workload;
}

function rowAt({ time, a, b, c, d, value, prob, object }: Workload, row: number) {
  const [av, bv, cv, dv] = [
    a.values[a.codes[row]],
    b.values[b.codes[row]],
    c.values[c.codes[row]],
    d.values[d.codes[row]],
  ];
  const fields = { time: time[row], a: av, b: bv, c: cv, d: dv, value: value[row], prob: prob[row] };
  return object ? { ...fields, object: object[row] } : fields;
}

export function writeText(columns: Workload, path: string, format: 'csv' | 'ndjson' = 'csv'): string {
  const file = openSync(path, 'w');
  let text = format === 'csv' ? `${Object.keys(columns).join(',')}\n` : '';
  for (let row = 0; row < columns.time.length; row++) {
    const fields = rowAt(columns, row);
    text += `${format === 'csv' ? Object.values(fields).join(',') : JSON.stringify(fields)}\n`;
    if (text.length > 1 << 16) [text] = ['', writeSync(file, text)] as const;
  }
  writeSync(file, text);
  closeSync(file);
  return path;
}

/** Times corners beside their references, and checks their answers. `BENCH_CASES` is a pattern for the names of those to run. */
import assert from 'node:assert/strict';
import { ROUNDS, figure, printTable, race, verdict } from '../measure.ts';
import type { Question } from './questions.ts';
import { closeWays } from './ways.ts';

export type Answer = Record<string, unknown>;

/** Fetches the answers once the clock has stopped, if there are any to compare. */
export type Outcome = (() => Answer[] | Promise<Answer[]>) | undefined;

export type Contest = Record<'ours' | 'theirs', () => Outcome | Promise<Outcome>>;

export type Corner = {
  readonly name: string;
  readonly rows: number;
  readonly only?: Question['only'];
  /** Corners of one family have the same answers, which checks those that the reference cannot give. */
  readonly family?: string;
  readonly prepare: () => Promise<Contest>;
};

const MOST_RATIO = 3;
const WANTED = new RegExp(process.env.BENCH_CASES ?? '', 'i');

/** A line for each answer, or each entry of a top-k, in the order of their texts and then of their numbers. */
function linesOf(answers: Answer[]): { key: string; numbers: number[] }[] {
  const rows = answers.flatMap((answer) => (answer.top as { row: Answer }[])?.map(({ row }) => row) ?? [answer]);
  const lines = rows.map((row) => {
    const fields = Object.values(row);
    const numbers = fields.filter((field) => typeof field !== 'string').map(Number);
    return { key: fields.map((field) => (typeof field === 'string' ? field : '')).join(), numbers };
  });
  return lines.toSorted((a, b) => (a.key === b.key ? a.numbers[0] - b.numbers[0] : a.key < b.key ? -1 : 1));
}

function assertAgreement(name: string, ours: Answer[], theirs: Answer[]): void {
  const [got, want] = [linesOf(ours), linesOf(theirs)];
  assert.equal(got.length, want.length, `${name}: ${got.length} answers, and the reference has ${want.length}`);
  got.forEach(({ key, numbers }, at) => {
    const isClose = (number: number, field: number): boolean =>
      Math.abs(number - want[at].numbers[field]) <= 1e-6 * Math.max(1, Math.abs(number));
    if (key !== want[at].key || !numbers.every(isClose)) assert.deepEqual(got[at], want[at], name);
  });
}

export async function timeCorners(title: string, corners: readonly Corner[]): Promise<void> {
  const table = [];
  let elder: { family: string; answers: Answer[] } | undefined;
  for (const { name, rows, only, family, prepare } of corners.filter((corner) => WANTED.test(corner.name))) {
    const contest = await prepare();
    // With no rounds, a run only fills the folder of inputs.
    if (ROUNDS === 0) continue;
    let ours: Outcome, theirs: Outcome;
    const times = await race({
      ours: async () => (ours = await contest.ours()),
      theirs: async () => (theirs = await contest.theirs()),
    });
    const answers = await ours?.();
    if (answers && !only) assertAgreement(name, answers, (await theirs?.()) ?? []);
    else if (answers && elder && elder.family === family) assertAgreement(name, answers, elder.answers);
    else if (answers && family) elder = { family, answers };
    const [ratio, , result] = verdict(times.ours / times.theirs, '≤', MOST_RATIO);
    const reference = only ? `only ${only}` : 'the same';
    table.push([name, figure(rows), figure(times.ours), figure(times.theirs), reference, ratio, result]);
  }
  await closeWays();
  const header = ['Corner', 'Rows', 'Ours, ms', 'Reference, ms', 'Which does', 'Ratio', `≤ ${MOST_RATIO}×`];
  if (table.length > 0) printTable(title, header, table);
}

/** TOP by definition: every window is put together and ranked from nothing. */
import { keepRows, objectsOf, randomRows, worldsOf } from '../../worlds.ts';

export const METHODS = ['PK_TOPK', 'PT_K', 'U_TOPK', 'U_KRANKS'];

export const beats = (a, b) => a > b * (1 + 1e-9);
export const likelierFirst = (a, b) => +beats(b.probability, a.probability) - +beats(a.probability, b.probability);

export function ranked(objects, sign) {
  return objects
    .flat()
    .toReversed()
    .toSorted((a, b) => sign * (b.score - a.score));
}

/** `atRank` has each row's chance of each rank, and `lists` candidates for U_TOPK, by their last rows' ranks. */
function choose({ k, method, threshold }, rows, atRank, lists) {
  if (method === 'U_TOPK') {
    const longest = Math.max(...lists.map((list) => list.rows.length));
    const [best] = lists.filter((list) => list.rows.length === longest).toSorted(likelierFirst);
    return best.rows.map((row) => ({ probability: best.probability, row }));
  }
  const likeliest = (chanceOf) =>
    rows
      .map((row, place) => ({ probability: chanceOf(atRank[place]), row }))
      .filter(({ probability }) => probability > 0)
      .toSorted(likelierFirst);
  if (method === 'U_KRANKS')
    return Array.from({ length: k }, (_, rank) => likeliest((chances) => chances[rank]).slice(0, 1)).flat();
  const entries = likeliest((chances) => chances.reduce((a, b) => a + b));
  return method === 'PT_K' ? entries.filter(({ probability }) => beats(probability, threshold)) : entries.slice(0, k);
}

export function topByWorlds(objects, question) {
  const rows = ranked(objects, question.sign);
  const atRank = rows.map(() => Array(question.k).fill(0));
  const lists = new Map();
  for (const world of worldsOf(objects)) {
    const places = world.rows
      .map((row) => rows.indexOf(row))
      .toSorted((a, b) => a - b)
      .slice(0, question.k);
    places.forEach((place, rank) => (atRank[place][rank] += world.probability));
    const key = String.fromCharCode(...places.toReversed());
    const probability = world.probability + (lists.get(key)?.probability ?? 0);
    lists.set(key, { probability, rows: places.map((place) => rows[place]) });
  }
  const byLastRow = [...lists].toSorted(([a], [b]) => (a < b ? -1 : 1)).map(([, list]) => list);
  return choose(question, rows, atRank, byLastRow);
}

/** For windows with too many worlds. Each row gets a table of its own, and no compact set stops the scan. */
export function topByTables(objects, question) {
  const { k } = question;
  const rows = ranked(objects, question.sign);
  const objectOf = new Map(objects.flatMap((object) => object.map((row) => [row, object])));
  const seen = new Map();
  const atRank = [];
  const lists = [];
  for (const [place, row] of rows.entries()) {
    const others = [...seen.values()].filter(({ object }) => object !== objectOf.get(row));
    const counts = [1, ...Array(k - 1).fill(0)];
    for (const { sum } of others) {
      for (let count = k - 1; count >= 0; count--)
        counts[count] = counts[count] * (1 - sum) + (count > 0 ? counts[count - 1] * sum : 0);
    }
    // Rows this far down are not worth the time.
    if (counts.every((chance) => chance < 1e-8)) break;
    atRank.push(counts.map((chance) => chance * row.prob));
    const own = seen.get(objectOf.get(row)) ?? { object: objectOf.get(row), sum: 0, best: place };
    if (question.method === 'U_TOPK') {
      const gain = ({ best, sum }) => ({ probability: rows[best].prob / (1 - sum) });
      const chosen = others.toSorted((a, b) => likelierFirst(gain(a), gain(b)) || a.best - b.best).slice(0, k - 1);
      const factor = (other) => (chosen.includes(other) ? rows[other.best].prob : 1 - other.sum);
      lists.push({
        probability: others.reduce((product, other) => product * factor(other), row.prob),
        rows: [...chosen.map(({ best }) => best).toSorted((a, b) => a - b), place].map((at) => rows[at]),
      });
    }
    seen.set(own.object, { ...own, sum: own.sum + row.prob, best: row.prob > rows[own.best].prob ? place : own.best });
  }
  // A list shorter than k has every object's likeliest row.
  if (objects.length < k) {
    const best = [...seen.values()].map((each) => each.best).toSorted((a, b) => a - b);
    const probability = best.reduce((product, at) => product * rows[at].prob, 1);
    lists.splice(0, Infinity, { probability, rows: best.map((at) => rows[at]) });
  }
  return choose(question, rows.slice(0, atRank.length), atRank, lists);
}

/** When one partition answers, each time with the objects in its window. */
function momentsOf(objects, { within, emit }, first, last) {
  const timeOf = (object) => object[0].time ?? 0;
  const moment = (time, seen, oldest) => ({
    time,
    order: seen.at(-1)?.[0].id,
    window: within?.isCount
      ? seen.slice(-within.size)
      : seen.filter((object) => !within || timeOf(object) >= oldest - within.size),
  });
  const before = (time) => objects.filter((object) => timeOf(object) < time);
  if (!emit) return [moment(last, objects, last + 1)];
  if (emit.kind === 'time') {
    const [from, to] = [first, last].map((time) => Math.floor(time / emit.size) + 1);
    const ends = Array.from({ length: to - from + 1 }, (_, at) => (from + at) * emit.size);
    return ends.map((end) => moment(end, before(end), end));
  }
  const arrivals = objects.flatMap((object, at) =>
    (at + 1) % emit.size === 0 ? [moment(timeOf(object), objects.slice(0, at + 1), timeOf(object) + 1)] : [],
  );
  if (emit.kind === 'events' || !within || within.isCount) return arrivals;
  const ends = [...new Set(objects.map((object) => timeOf(object) + within.size))].filter((end) => end <= last);
  return [...ends.map((end) => moment(end, before(end), end + 1)), ...arrivals].toSorted((a, b) => a.time - b.time);
}

export function answersBy(topOf, shape) {
  const { rows, hasAlternatives, hasTime, zones, floor, emit, question } = shape;
  const times = rows.map(({ time }) => time ?? 0);
  const answers = (zones ?? [undefined]).flatMap((zone) => {
    const objects = keepRows(
      objectsOf(rows, hasAlternatives),
      (row) => row.score > floor && (zone ?? row.zone) === row.zone,
    );
    let listed = '';
    return momentsOf(objects, shape, Math.min(...times), Math.max(...times)).flatMap(({ time, order, window }) => {
      const top = topOf(window, question).map((entry) => (entry.row ? { ...entry, row: { id: entry.row.id } } : entry));
      const ids = top.map(({ row, group }) => row?.id ?? +group.slice(1));
      const before = listed;
      listed = (question.method === 'U_KRANKS' ? ids : ids.toSorted((a, b) => a - b)).join();
      if (emit?.kind === 'change' ? listed === before : window.length === 0) return [];
      const answer = { time: hasTime ? time : null, partition: zone ? { zone } : {}, top };
      return [{ answer, at: hasTime ? time : emit ? order : 0 }];
    });
  });
  return answers.toSorted((a, b) => a.at - b.at).map(({ answer }) => answer);
}

export function randomCase(die, { objects, windows, ks, scoreAt, methods = METHODS }) {
  const hasAlternatives = die.chance(0.4);
  const hasTime = die.chance(0.8);
  let count = 0;
  const ordered = randomRows(die, objects, hasAlternatives, () => ({
    zone: die.pick(['n', 'n', 's', 'e']),
    score: scoreAt(count++),
  }));
  const rows = hasTime
    ? die.chance(0.3)
      ? die.shuffled(ordered)
      : ordered
    : ordered.map(({ id, obj, prob, zone, score }) => ({ id, obj, prob, zone, score }));
  const question = {
    k: die.pick(ks),
    method: die.pick(methods),
    threshold: die.pick([0.125, 0.3, 0.5]),
    sign: die.pick([1, 1, -1]),
  };
  const within = windows && { size: die.pick(windows), isCount: !hasTime || die.chance(0.5) };
  const kind = die.pick([undefined, 'events', 'change', 'change', hasTime ? 'time' : 'events']);
  const emit = kind && { kind, size: kind === 'change' ? 1 : die.pick([1, 2, 3, 7]) };
  const zones = die.chance(0.4) ? ['e', 'n', 's'] : undefined;
  const floor = die.pick([-Infinity, -Infinity, 1]);
  const text = [
    hasAlternatives && 'FROM input (ALTERNATIVES BY obj)',
    `TOP ${question.k} BY score ${question.sign > 0 ? 'DESC' : 'ASC'}`,
    `USING ${question.method}${question.method === 'PT_K' ? `(${question.threshold})` : ''}`,
    floor > -Infinity && `WHERE score > ${floor}`,
    zones && 'PARTITION BY zone',
    within && `WITHIN ${within.size}${within.isCount ? ' EVENTS' : ''}`,
    emit && `EMIT ${kind === 'change' ? 'ON CHANGE' : `EVERY ${emit.size}${kind === 'events' ? ' EVENTS' : ''}`}`,
    'RETURN id',
  ];
  return { text: text.filter(Boolean).join(' '), rows, hasAlternatives, hasTime, zones, floor, within, emit, question };
}

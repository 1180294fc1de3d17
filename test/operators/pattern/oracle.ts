/** PATTERN by its definition: random queries, and the matches of every world, found by trying every choice of rows. */
import { keepRows, objectsOf, randomRows, worldsOf } from '../../worlds.ts';

const STRATEGIES = ['SKIP_TILL_NEXT_MATCH', 'SKIP_TILL_ANY_MATCH', 'PARTITION_CONTIGUITY', 'STRICT_CONTIGUITY'];
const REPEATS = { '': [1, 1], '+': [1, 99], '{2}': [2, 2], '{1,2}': [1, 2], '{2,}': [2, 99] };

const sum = (rows) => rows.reduce((total, row) => total + row.value, 0);
const equal = (a, b) => a !== null && a === b;

/** Each is its text, the component that it belongs to, and a test of the rows bound so far and the row on offer. */
function conditionsFor({ a, b, c, n }) {
  const each = b?.isList ? 'b[i]' : 'b';
  const firstA = a?.isList ? 'a[1]' : 'a';
  const firstC = c?.isList ? 'c[1]' : 'c';
  const later = (test) => (m, row) => !m.b || test(m.b, row);
  return [
    a && [`${firstA}.value < 8`, a, (m, row) => !!m.a || row.value < 8],
    b && [`${each}.value <> 4`, b, (_, row) => row.value !== 4],
    a && b && [`${each}.value >= ${firstA}.value - 2`, b, (m, row) => row.value >= m.a[0].value - 2],
    a && c && [`${firstC}.value + 3 > ${firstA}.value`, c, (m, row) => !!m.c || row.value + 3 > m.a[0].value],
    a && c && [`${firstC}.time - ${firstA}.time >= 2`, c, (m, row) => !!m.c || row.time - m.a[0].time >= 2],
    a &&
      c && [`${firstA}.value % 2 = ${firstC}.value % 2`, c, (m, row) => !!m.c || (row.value - m.a[0].value) % 2 === 0],
    n && ['n.value > 2', n, (_, row) => row.value > 2],
    n && a && [`n.value >= ${firstA}.value`, n, (m, row) => row.value >= m.a[0].value],
    n && c && [`n.value <= ${firstC}.value`, n, (m, row) => row.value <= m.c[0].value],
    ...(b?.isList
      ? [
          ['b[i].value > b[i-1].value', b, later((list, row) => row.value > list.at(-1).value)],
          ['b[i].value >= AVG(b[..i-1].value)', b, later((list, row) => row.value >= sum(list) / list.length)],
          ['b[i].value <= b[1].value + 3', b, later((list, row) => row.value <= list[0].value + 3)],
          ['SUM(b[].value) > 5', null, (m) => sum(m.b) > 5],
          ['b.LEN < 3', null, (m) => m.b.length < 3],
          ['b[i].value <= b[b.LEN].value', null, (m) => m.b.every((row) => row.value <= m.b.at(-1).value)],
          c && [`${firstC}.value >= MIN(b[].value)`, c, (m, row) => !!m.c || m.b.some((x) => row.value >= x.value)],
          c && [`${firstC}.value <> b[i].value`, c, (m, row) => !!m.c || m.b.every((x) => row.value !== x.value)],
        ]
      : []),
  ].filter(Boolean);
}

/** Equalities on `tag` that tie most components, and sometimes all, to the first. */
function equalitiesFor([first, ...rest], die) {
  const name = first.isList ? `${first.name}[1]` : first.name;
  const agrees = (m, row) => equal(row.tag, m[first.name][0].tag);
  const own = [`${first.name}[i].tag = ${first.name}[i-1].tag`, first, (m, row) => !m[first.name] || agrees(m, row)];
  const others = rest.map((each) => [`${name}.tag = ${each.name}${each.isList ? '[i]' : ''}.tag`, each, agrees]);
  return [...(first.isList ? [own] : []), ...others].filter(() => die.chance(0.85));
}

export function randomCase(die, { isUnbounded = false, isExists = false, isLongest = false, isPlain = false } = {}) {
  const shapes = ['abc', 'abc', 'ac', 'anc', 'ab', 'bc', 'b', 'anbc', 'abnc', ...(isExists ? [] : ['acn', 'bn', 'an'])];
  const shape = die.pick(
    shapes.filter((each) => !isLongest || (each.includes('b') && !(isExists && each.endsWith('b')))),
  );
  const components = shape.split('').map((name) => {
    const types = die.pick({ a: ['A'], b: ['B', 'B', 'B', '(A|B)'], c: ['C', 'C', 'A', 'ANY'], n: ['B', 'D'] }[name]);
    const repeats = name === 'b' || (name !== 'n' && die.chance(0.15));
    const isLong = isLongest && name === 'b';
    const repeat = repeats ? die.pick([...(isLong ? [] : ['', '']), '+', '+', '{2}', '{1,2}', '{2,}']) : '';
    const [least, most] = REPEATS[repeat];
    const text =
      name === 'n' ? `~(${types} n)` : `${types}${repeat} ${name}${repeat && '[]'}${isLong ? ' LONGEST' : ''}`;
    return { name, types, least, most, isList: !!repeat, isNegated: name === 'n', isLongest: isLong, text };
  });
  const conditions = [
    ...conditionsFor(Object.fromEntries(components.map((each) => [each.name, each]))).filter(
      ([text]) => die.chance(0.15) && (!isPlain || /^\w(\[i])?\.value \S+ \d$/.test(text)),
    ),
    ...(!isPlain && die.chance(0.2) ? equalitiesFor(components, die) : []),
  ];
  const [hasAlternatives, isKeyed, isPartitioned] = [die.chance(0.45), die.chance(0.3), die.chance(0.25)];
  const [strategy, length, threshold] = [die.pick(STRATEGIES), 2 + die.below(9), die.pick([0, 0, 0.0501, 0.2001])];
  const within = isUnbounded && !components.at(-1).isNegated ? Infinity : length;
  const types = Array.from({ length: 30 }, () => die.pick(['ABC', 'ABBC', 'ADC', 'AB', 'BC', 'A', 'D'])).join('');
  let count = 0;
  const rows = randomRows(die, (hasAlternatives ? 4 : 6) + die.below(3), hasAlternatives, () => ({
    type: types[count++],
    key: die.pick('kkkkj'),
    site: die.pick('yyyyx'),
    tag: die.pick(['s', 's', 's', 's', 's', 't', null]),
    value: die.below(10),
  }));
  const where = [...(isKeyed ? ['[key]'] : []), ...conditions.map(([text]) => text)];
  const text = [
    hasAlternatives && 'FROM input (ALTERNATIVES BY obj)',
    `PATTERN ${isExists ? 'EXISTS ' : ''}SEQ(${components.map((each) => each.text).join(', ')})`,
    where.length > 0 && `WHERE ${where.join(' AND ')}`,
    isPartitioned && 'PARTITION BY site',
    within < Infinity && `WITHIN ${within}`,
    `USING ${strategy} HAVING CONF(*) > ${threshold}`,
  ];
  const flags = { isExists, hasAlternatives, isKeyed, isPartitioned };
  return { text: text.filter(Boolean).join(' '), rows, components, conditions, strategy, within, threshold, ...flags };
}

/** Every match of one world, as the rows that each component takes. */
export function matchesIn(world, { components, conditions, strategy, within, isKeyed }) {
  const positives = components.filter(({ isNegated }) => !isNegated);
  const firstOf = (m) => m[positives[0].name]?.[0];
  const agrees = (m, row) => !isKeyed || !firstOf(m) || firstOf(m).key === row.key;
  const fits = (component, m, row) =>
    (component.types === 'ANY' || component.types.includes(row.type)) &&
    agrees(m, row) &&
    conditions.every(([, subject, test]) => subject !== component || test(m, row));
  const isInTime = (m, row) => !firstOf(m) || row.time - firstOf(m).time < within;

  function* grow(at, rank, m) {
    const component = positives[rank];
    for (let next = at; next < world.length && isInTime(m, world[next]); next++) {
      const row = world[next];
      const doesFit = fits(component, m, row);
      if (doesFit) {
        const list = [...(m[component.name] ?? []), row];
        const grown = { ...m, [component.name]: list };
        if (list.length < component.most) yield* grow(next + 1, rank, grown);
        if (list.length >= component.least) yield* positives[rank + 1] ? grow(next + 1, rank + 1, grown) : [grown];
      }
      if (firstOf(m) && [doesFit, false, agrees(m, row), true][STRATEGIES.indexOf(strategy)]) return;
    }
  }
  const isClear = (m) => (component, at) => {
    if (!component.isNegated && !(component.isLongest && m[component.name].length < component.most)) return true;
    const before = components.slice(0, at + 1).findLast(({ isNegated }) => !isNegated);
    const after = components.slice(at + 1).find(({ isNegated }) => !isNegated);
    const gap = world.slice(world.indexOf(m[before.name].at(-1)) + 1, after && world.indexOf(m[after.name][0]));
    return !gap.some((row) => isInTime(m, row) && fits(component, m, row));
  };
  return [...grow(0, 0, {})].filter(
    (m) => components.every(isClear(m)) && conditions.every(([, subject, test]) => subject || test(m)),
  );
}

/** Each partition, with its worlds. */
export function partitionsOf({ rows, hasAlternatives, isPartitioned }) {
  return (isPartitioned ? [{ site: 'x' }, { site: 'y' }] : [{}]).map((partition) => ({
    partition,
    worlds: worldsOf(
      keepRows(objectsOf(rows, hasAlternatives), (row) => !isPartitioned || row.site === partition.site),
    ),
  }));
}

/** The answers in their order, as `outline` shows them. */
export function answersOf(shape) {
  const { rows, components, within, threshold, isExists, isPartitioned } = shape;
  const waits = components.at(-1).isNegated || components.at(-1).isLongest;
  const answers = new Map();
  for (const { partition, worlds } of partitionsOf(shape)) {
    for (const { probability, rows: world } of worlds) {
      const found = new Map(
        matchesIn(world, shape).map((m) => {
          const taken = Object.values(m).flat();
          const ids = isExists ? [[taken.at(-1).id]] : Object.values(m).map((list) => list.map(({ id }) => id));
          return [JSON.stringify(ids), { time: waits ? taken[0].time + within : taken.at(-1).time, partition, ids }];
        }),
      );
      for (const [name, answer] of found)
        answers.set(name, { ...answer, confidence: (answers.get(name)?.confidence ?? 0) + probability });
    }
  }
  const byRows = (a, b) => {
    const [left, right] = [a, b].map(({ ids }) => [
      ...(waits ? [] : [ids.flat().at(-1)]),
      ...ids.flat(),
      0,
      ...ids.map((list) => list.length),
    ]);
    return left.map((id, at) => id - right[at]).find(Boolean);
  };
  return [...answers.values()]
    .filter(({ time, confidence }) => time <= rows.at(-1).time && confidence > threshold)
    .toSorted(
      (a, b) => a.time - b.time || (isPartitioned && a.partition.site.localeCompare(b.partition.site)) || byRows(a, b),
    );
}

export function outline({ time, partition, confidence, events, event }) {
  const ids = Object.values(events ?? [event]).map((rows) => [rows].flat().map(({ id }) => +id));
  return { time, partition, ids, confidence };
}

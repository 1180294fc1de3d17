import { sequence, takeCodes } from '../../protocol/columns/arrays.ts';
import { take, type Coded, type Column } from '../../protocol/columns/columns.ts';
import { Scratch } from '../../protocol/columns/scratch.ts';
import { objectOfEachRow, probabilitiesOf, takeRows, type Batch, type Slot } from '../scan/batch.ts';
import { compacted } from '../shared/column-log.ts';
import { bucket, group, keyFrom, type Groups } from '../shared/keys/grouping.ts';
import { ownersOf } from '../shared/keys/key-groups.ts';
import { deal, numbered } from '../shared/keys/numbering.ts';
import type { Design } from './design.ts';
import { thin } from './thinning.ts';

/** What is left of a batch for one owner. */
export type TopPart = {
  readonly keys: readonly Coded[];
  readonly partitionCount: number;
  /** The rows that survived thinning. */
  readonly rows: {
    readonly scores: Float64Array;
    readonly probabilities: Float64Array;
    readonly times: Float64Array;
    readonly partitions: Int32Array;
    /** Each row's object, as a place among `objects`. */
    readonly objects: Int32Array;
    readonly shown: readonly Column[];
  };
  /** All the objects, thinned away or not. Their times and partitions come only if the query counts them. */
  readonly objects: {
    readonly length: number;
    readonly times?: Float64Array | undefined;
    readonly partitions?: Int32Array | undefined;
  };
  /** With partitions: rising times, the same for every owner, at which all of them end a chunk of answers. */
  readonly fences?: Float64Array | undefined;
};

export interface Slots {
  readonly scoresOf: (batch: Batch) => Float64Array;
  readonly keys: readonly Slot<Coded>[];
  readonly shown: readonly Slot<Column>[];
}

/** About the most entries that the answers between two fences can have. */
const FENCED_ENTRIES = 2 ** 19;

const objectScratch = new Scratch(Float64Array);
const partitionScratch = new Scratch(Int32Array);
const placeScratch = new Scratch(Int32Array);

export function split(design: Design, slots: Slots, whole: Batch, owners: number): TopPart[] {
  const { method, window, emit, hasTime } = design;
  const isEarly = emit.kind !== 'end';
  const batch = slots.keys.length > 0 && whole.objects ? partObjects(whole, slots) : whole;
  const { length } = batch.times;
  const groups = slots.keys.length > 0 ? partitionsOf(batch, slots) : undefined;
  // With no time to put the partitions' answers in order, a row's place in the batch stands in for it.
  const times = groups && isEarly && !hasTime ? new Float64Array(sequence(length)) : batch.times;
  const scores = slots.scoresOf(batch);
  const shown = slots.shown.map((slot) => slot.of(batch));
  const traits = design.traitReader()(shown);
  const probabilities = probabilitiesOf(batch);
  const objects = batch.objects && objectOfEachRow(batch.objects, objectScratch.take(length));
  const cuts = { prefixes: isEarly, suffixes: window !== undefined, window };
  const stream = { scores, probabilities, objects, traits, times: typeof window === 'object' ? times : undefined };
  const survivors = thin(stream, method, cuts, groups);

  const rowsOf = (rows: Int32Array, partitions: Int32Array, places?: Int32Array): TopPart['rows'] => {
    const own = objects ? rows.map((row) => objects[row]) : rows;
    // Scores may lie in scratch memory, so they are always copied.
    const taken = <C extends Column>(column: C): C => (rows.length === length ? column : take(column, rows));
    return {
      scores: take(scores, rows),
      probabilities: taken(probabilities),
      times: taken(times),
      partitions,
      objects: places ? takeCodes(places, own) : own,
      shown: shown.map((column) => compacted(taken(column))),
    };
  };
  const isCounting = typeof window === 'number' || emit.kind === 'events';
  const needsTimes = isCounting && isEarly && (hasTime || groups !== undefined);
  const firstRows = batch.objects?.subarray(0, -1);
  const objectCount = firstRows?.length ?? length;
  const objectTimes = needsTimes ? (firstRows ? take(times, firstRows) : times) : undefined;
  if (!groups) {
    const rows = rowsOf(survivors, new Int32Array(survivors.length));
    return [{ keys: [], partitionCount: 1, rows, objects: { length: objectCount, times: objectTimes } }];
  }

  const keys = slots.keys.map((key) => take(key.of(batch), groups.firstRows));
  const ofObject = firstRows ? takeCodes(groups.codes, firstRows) : groups.codes;
  const ofSurvivor = takeCodes(groups.codes, survivors);
  const fences = fencesOf(times, Math.ceil(FENCED_ENTRIES / method.k), hasTime);
  if (owners === 1) {
    const counted = { length: objectCount, times: objectTimes, partitions: isCounting ? ofObject.slice() : undefined };
    return [{ keys, partitionCount: groups.size, rows: rowsOf(survivors, ofSurvivor), objects: counted, fences }];
  }

  const ownerOf = ownersOf(keys, groups.size, owners);
  const ownRows = deal(ofSurvivor, ownerOf, owners);
  const ownObjects = isCounting ? deal(ofObject, ownerOf, owners) : undefined;
  const newIds = new Int32Array(groups.size);
  const places = ownObjects && placeScratch.take(objectCount);
  return deal(sequence(groups.size), ownerOf, owners).map((ids, owner) => {
    numbered(ids, newIds);
    const own = ownRows[owner];
    const counted = places && numbered(ownObjects[owner], places);
    return {
      keys: keys.map((key) => take(key, ids)),
      partitionCount: ids.length,
      rows: rowsOf(takeCodes(survivors, own), takeCodes(newIds, takeCodes(ofSurvivor, own)), places),
      objects: {
        length: counted?.length ?? objectCount,
        times: counted && objectTimes && take(objectTimes, counted),
        partitions: counted && takeCodes(newIds, takeCodes(ofObject, counted)),
      },
      fences,
    };
  });
}

function partitionsOf(batch: Batch, { keys }: Slots): Groups {
  const columns = keys.map((key) => keyFrom(key.of(batch)));
  return group(columns, partitionScratch.take(batch.times.length));
}

/** An object with rows in several partitions becomes one object in each. */
function partObjects(batch: Batch, slots: Slots): Batch {
  const starts = batch.objects as Int32Array;
  const { length } = batch.times;
  const objects = { codes: objectOfEachRow(starts, new Int32Array(length)), size: starts.length - 1 };
  const parted = group([objects, partitionsOf(batch, slots)], new Int32Array(length));
  if (parted.size === objects.size) return batch;
  const { rows, starts: newStarts } = bucket(parted);
  return { ...takeRows(batch, rows), objects: newStarts };
}

/** The last is where the batch ends: its last time, or without times its length. */
function fencesOf(times: Float64Array, stride: number, hasTime: boolean): Float64Array {
  const fences = [];
  for (let row = stride; row < times.length; row += stride) fences.push(times[row]);
  return Float64Array.from([...fences, hasTime ? times[times.length - 1] : times.length]);
}

import type { Cluster, Source } from 'manyworlds';

/** Runs a query to its end, and counts its answers. Every one is made as an object. */
export async function countAnswers(
  cluster: Cluster,
  text: string,
  source: Source,
  see?: (answer: Record<string, unknown>) => void,
): Promise<number> {
  const query = await cluster.query(text);
  void query.consume(source);
  let count = 0;
  for await (const answers of query.batches()) {
    count += answers.length;
    if (see) answers.forEach(see);
  }
  return count;
}

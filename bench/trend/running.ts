import type { Cluster, Source, TrendAnswer } from 'manyworlds';

/** Runs a query to its end. Every answer is made as an object, and goes to `use`. */
export async function drain(
  cluster: Cluster,
  text: string,
  source: Source,
  use: (answers: TrendAnswer[]) => void = () => {},
): Promise<void> {
  const query = await cluster.query(text);
  void query.consume(source);
  for await (const answers of query.batches()) use(answers as unknown as TrendAnswer[]);
}

export async function collect(cluster: Cluster, text: string, source: Source): Promise<TrendAnswer[]> {
  const batches: TrendAnswer[][] = [];
  await drain(cluster, text, source, (answers) => batches.push(answers));
  return batches.flat();
}

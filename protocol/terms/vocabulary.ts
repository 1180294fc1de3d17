/** The IRIs that mean something to the engine. */
export const XSD = 'http://www.w3.org/2001/XMLSchema#';
export const RDF = 'http://www.w3.org/1999/02/22-rdf-syntax-ns#';
export const RSPU = 'https://w3id.org/rsp/rspu#';

export const TYPE = `${RDF}type`;
export const REIFIES = `${RDF}reifies`;
export const GENERATED_AT = 'http://www.w3.org/ns/prov#generatedAtTime';
export const HAS_PROBABILITY = `${RSPU}hasProbability`;
export const DISTRIBUTION = `${RSPU}distribution`;

const ENGINE_RSPU = 'http://w3id.org/rsp/rspu#';

/** The paper and its authors' engine spell some IRIs differently. Everything is read into the paper's spelling. */
export function inPaperSpelling(iri: string): string {
  const spelled = iri.startsWith(ENGINE_RSPU) ? RSPU + iri.slice(ENGINE_RSPU.length) : iri;
  return spelled === `${RSPU}probability` ? HAS_PROBABILITY : spelled;
}

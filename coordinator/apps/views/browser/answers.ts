/** Chooses the view for a query's answers. */
import { parseTrend } from '../../../../operators/trend/syntax.ts';
import { grouped, plural } from '../../../../protocol/errors.ts';
import { parseFrom } from '../../../../protocol/language/clauses.ts';
import { Parser } from '../../../../protocol/language/parser.ts';
import { isSparql } from '../../../../protocol/language/sparql/recognition.ts';
import { box, card, element, fill, note, type View } from './elements.ts';
import { listingView } from './listing.ts';
import { matchesView } from './matches.ts';
import { topView } from './top.ts';
import { trendView } from './trend.ts';

/** A view, and the fields that it cannot do without. */
function pictureFor(text: string): { view: View<object>; needs: string[] } | undefined {
  if (isSparql(text)) return undefined;
  const parser = new Parser(text);
  parseFrom(parser);
  if (parser.accept('TOP')) return { view: topView(), needs: ['top'] };
  if (parser.accept('PATTERN')) return { view: matchesView(), needs: ['time', 'confidence'] };
  if (!parser.accept('TREND')) return undefined;
  const needs = ['from', 'to', 'cell', 'slope', 'intercept', 'slope_sd', 'intercept_sd', 'covariance'];
  return { view: trendView(parseTrend(parser)), needs };
}

/** Its root has to be in the page before `show`, since charts take its width. */
export function answersView(text: string) {
  const picture = pictureFor(text);
  const listing = listingView();
  const folded = element('details', { className: 'card' });
  const summary = element('summary', {}, 'The answers as a table');
  const omitted = element('p', { className: 'warning', hidden: true });
  const body = box('stack');
  let shown: 'empty' | 'drawn' | 'listed' | undefined;

  /** `total` counts the answers that were not kept, too. */
  function show(answers: readonly object[], total = answers.length): void {
    omitted.hidden = total === answers.length;
    omitted.textContent =
      `Left out: ${grouped(total - answers.length)} of ${plural(total, 'answer')}. This page keeps the most recent ones, ` +
      'and the last earlier answer of as many cells or partitions as fit.';
    const lacking = picture?.needs.filter((name) => !(name in (answers[0] ?? {}))) ?? [];
    const form = answers.length === 0 ? 'empty' : picture && lacking.length === 0 ? 'drawn' : 'listed';
    if (form !== shown) {
      const advice = picture && note(`For pictures, the answers need ${lacking.join(', ')}. Leave out RETURN.`);
      if (form === 'drawn') fill(body, picture?.view.root, fill(folded, summary, listing.root));
      else if (form === 'listed') fill(body, card('Answers', listing.root, advice));
      else fill(body, card('Answers', note('No answers.')));
    }
    shown = form;
    if (form === 'drawn') picture?.view.show(answers);
    listing.show(answers);
  }

  return { root: box('stack', omitted, body), show };
}

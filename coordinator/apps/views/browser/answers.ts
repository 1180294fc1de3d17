/** Chooses the view for a query's answers. */
import { parseTrend } from '../../../../operators/trend/syntax.ts';
import { grouped, plural } from '../../../../protocol/errors.ts';
import { parseFrom } from '../../../../protocol/language/clauses.ts';
import { Parser } from '../../../../protocol/language/parser.ts';
import { isSparql } from '../../../../protocol/language/sparql/recognition.ts';
import { box, card, element, fill, note, type View } from './elements.ts';
import { ListingView } from './listing.ts';
import { MatchesView } from './matches.ts';
import { TopView } from './top.ts';
import { TrendView } from './trend.ts';

/** A view, and the fields that it cannot do without. */
interface Picture {
  readonly view: View<object>;
  readonly needs: readonly string[];
}

function pictureFor(text: string): Picture | undefined {
  if (isSparql(text)) return undefined;
  const parser = new Parser(text);
  parseFrom(parser);
  if (parser.accept('TOP')) return { view: new TopView(), needs: ['top'] };
  if (parser.accept('PATTERN')) return { view: new MatchesView(), needs: ['time', 'confidence'] };
  if (!parser.accept('TREND')) return undefined;
  const needs = ['from', 'to', 'cell', 'slope', 'intercept', 'slope_sd', 'intercept_sd', 'covariance'];
  return { view: new TrendView(parseTrend(parser)), needs };
}

export class Answers {
  readonly #picture: Picture | undefined;
  readonly #listing = new ListingView();
  readonly #folded = element('details', { className: 'card' }, element('summary', {}, 'The answers as a table'));
  readonly #omitted = element('p', { className: 'warning', hidden: true });
  readonly #body = box('stack');
  /** It has to be in the page before `show`, since charts take its width. */
  readonly root = box('stack', this.#omitted, this.#body);
  #form: 'empty' | 'drawn' | 'listed' | undefined;

  constructor(text: string) {
    this.#picture = pictureFor(text);
  }

  /** `total` counts the answers that were not kept, too. */
  show(answers: readonly object[], total = answers.length): void {
    this.#omitted.hidden = total === answers.length;
    this.#omitted.textContent =
      `Left out: ${grouped(total - answers.length)} of ${plural(total, 'answer')}. This page keeps the most recent ones, ` +
      'and the last earlier answer of as many cells or partitions as fit.';
    const picture = this.#picture;
    const lacking = picture?.needs.filter((name) => !(name in (answers[0] ?? {}))) ?? [];
    const form = answers.length === 0 ? 'empty' : picture && lacking.length === 0 ? 'drawn' : 'listed';
    if (form !== this.#form) {
      const advice = picture && note(`For pictures, the answers need ${lacking.join(', ')}. Leave out RETURN.`);
      if (form === 'drawn') this.#folded.append(this.#listing.root);
      if (form === 'drawn') fill(this.#body, picture?.view.root, this.#folded);
      else
        fill(this.#body, card('Answers', ...(form === 'empty' ? [note('No answers.')] : [this.#listing.root, advice])));
    }
    this.#form = form;
    if (form === 'drawn') picture?.view.show(answers);
    this.#listing.show(answers);
  }
}

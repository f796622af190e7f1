// The hosts that need attention: failed ones, and then those with a problem, the newest problem first.
import { byId, el, fill, number, say, setText } from './dom.js';
import { hasWord } from './filter.js';
import { hostLink } from './links.js';
import { lookOf, lookOfState, looks, mark, needsAttention } from './looks.js';
import { problemHeading, problemsOf } from './problems.js';

const fewHosts = 5;
const mostHosts = 320;
const problemsOfEach = 2;

let limit = fewHosts;
let last = null;

export function shortenAttention() {
  limit = fewHosts;
}

byId('attention-more').addEventListener('click', () => {
  const firstNew = limit;
  limit *= 4;
  drawAttention(...last);
  byId('attention-list').children[firstNew]?.querySelector('a').focus();
});

function entry({ host, problems }) {
  const more = problems.length - problemsOfEach;
  const look = lookOfState(host);
  return el('li', {},
    el('div', { class: 'line named' }, mark(lookOf(host)), hostLink(host.name), el('span', { class: 'muted end' }, looks.get(look))),
    problems.slice(0, problemsOfEach).map((problem) =>
      el('div', { class: 'indented' }, problemHeading(problem), el('p', { class: 'brief' }, problem.message))),
    more > 0 && el('p', { class: 'indented muted' }, `and ${more} more`));
}

// drawCodes counts the hosts by what is wrong, so that one fault on thousands does not hide another.
function drawCodes(affected, filterText) {
  const codes = affected.flatMap(({ problems }) => [...new Set(problems.map((problem) => problem.code))]);
  const counts = [...Map.groupBy(codes, (code) => code)].sort(([a, ofA], [b, ofB]) => ofB.length - ofA.length || a.localeCompare(b));
  const worthIt = affected.length > fewHosts || counts.some(([code]) => hasWord(filterText, code));
  fill(byId('attention-codes'), worthIt ? counts.map(([code, hosts]) =>
    el('button', { type: 'button', value: code, 'aria-pressed': hasWord(filterText, code) }, code, ' ', el('b', {}, number(hosts.length)))) : []);
}

export function drawAttention(hosts, view) {
  last = [hosts, view];
  const affected = hosts.filter(needsAttention).map((host) => {
    const problems = problemsOf(host);
    return { host, problems, failed: host.state === 'Failed', newest: Math.max(...problems.map(({ since }) => Date.parse(since))) };
  }).sort((a, b) => b.failed - a.failed || b.newest - a.newest);
  say(byId('attention-count'), affected.length && number(affected.length));
  drawCodes(affected, view.filterText);
  byId('attention-more').hidden = affected.length <= limit || limit >= mostHosts;
  setText(byId('attention-note'), affected.length > limit && limit >= mostHosts ? 'Filter to see the rest.' : '');
  const none = view.filterText ? 'No host that matches has a problem.' : 'No host has a problem.';
  fill(byId('attention-list'), affected.length ? affected.slice(0, limit).map(entry) : [el('li', { class: 'muted' }, view.loaded ? none : 'Loading…')]);
}

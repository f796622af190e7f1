// The filter's text is terms that must all match. A term is a word, something in quotes, or a phrase that the page
// prints, such as "in use" or a label whose value has spaces.
import { describe } from './describe.js';
import { isOverdue, looks } from './looks.js';
import { problemWords, problemsOf } from './problems.js';

const plain = (text) => text.normalize().toLowerCase().replace(/\s+/g, ' ').trim();

const indexes = new WeakMap();

// indexOf gives a host's whole facts, such as rack=r1, and the text in which any part may match. A host is replaced when
// it changes, but for becoming overdue.
function indexOf(host) {
  const overdue = isOverdue(host);
  if (indexes.get(host)?.overdue === overdue) return indexes.get(host);
  const labels = Object.entries(host.labels ?? {}).map(([key, value]) => plain(`${key}=${value}`));
  const others = [`pool=${host.pool}`, `pool ${host.pool}`, `power=${host.powerState}`, `power ${host.powerState}`,
    `state=${host.state}`, `availability=${host.availability}`, host.tenant ? `tenant=${host.tenant}` : 'no tenant'];
  const text = plain([describe(host), ...problemsOf(host).flatMap(problemWords)].join(' · '));
  indexes.set(host, { overdue, labels, facts: new Set([...labels, ...others.map(plain)]), text });
  return indexes.get(host);
}

const fixedPhrases = [...looks.values(), 'held off', 'no tenant', 'power on', 'power off', 'power unknown'].map(plain);
const missingLabel = /^no (\S+) label(?= |$)/;
// A quote opens a term, or the value of a label. While it is being typed, it may lack its end.
const quoted = /^([^ =]+=)?(?:["“”„]([^"“”]*)["“”]?|['‘’]([^'‘’]*)['‘’]?)/;

// firstTerm gives the term with which a text begins, and how much of the text that takes.
function firstTerm(text, isPhrase) {
  for (let end = text.length; end > 0; end = text.lastIndexOf(' ', end - 1)) {
    if (isPhrase(text.slice(0, end))) return [text.slice(0, end), end];
  }
  const inQuotes = text.match(quoted);
  if (inQuotes) return [(inQuotes[1] ?? '') + (inQuotes[2] ?? inQuotes[3]).trim(), inQuotes[0].length];
  const [term] = text.match(missingLabel) ?? text.split(' ');
  return [term, term.length];
}

function testFor(term, facts) {
  const key = term.match(missingLabel)?.[1];
  if (key) return (index) => !index.labels.some((label) => label.startsWith(`${key}=`));
  // rack=r1 must not find rack=r10, nor "pool gpu" the pool gpu-2.
  if (facts.has(term)) return (index) => index.facts.has(term);
  if (term.includes('=')) return (index) => index.text.includes(term);
  return (index) => index.text.includes(term) || index.labels.some((label) => label.includes(term));
}

// matching gives the hosts that have every term of a text.
export function matching(hosts, text) {
  let rest = plain(text);
  if (!rest) return hosts;
  const facts = new Set();
  for (const host of hosts) for (const fact of indexOf(host).facts) facts.add(fact);
  const tests = [];
  while (rest) {
    const [term, length] = firstTerm(rest, (words) => facts.has(words) || fixedPhrases.includes(words));
    tests.push(testFor(term, facts));
    rest = rest.slice(length).trim();
  }
  return hosts.filter((host) => tests.every((test) => test(indexOf(host))));
}

// The filter's text is terms that must all match. A term is a word, something in quotes, or a phrase that the page
// prints, such as "in use" or a label whose value has spaces.
import { describe } from './describe.js';
import { joined } from './dom.js';
import { looks, needsAttention } from './looks.js';
import { problemWords, problemsOf } from './problems.js';

const plain = (text) => text.normalize().toLowerCase().replace(/\s+/g, ' ').trim();

const indexes = new WeakMap();

// indexOf gives a host's whole facts, such as rack=r1, and the text in which any part may match. A host is replaced when
// it changes.
function indexOf(host) {
  if (indexes.has(host)) return indexes.get(host);
  const labels = Object.entries(host.labels ?? {}).map(([key, value]) => plain(`${key}=${value}`));
  const others = [`pool=${host.pool}`, `pool ${host.pool}`, `power=${host.powerState}`, `power ${host.powerState}`,
    `state=${host.state}`, `availability=${host.availability}`, ...(needsAttention(host) ? ['needs attention'] : []),
    ...(host.tenant ? [`tenant=${host.tenant}`, `${host.tenant}/${host.instanceName}`] : ['no tenant'])];
  const problems = problemsOf(host);
  const codes = problems.map(({ code }) => plain(code));
  const text = plain([describe(host), host.availability, ...problems.flatMap(problemWords)].join(' · '));
  const names = plain(joined(host.name, host.instanceName));
  indexes.set(host, { names, labels, codes, facts: new Set([...labels, ...others.map(plain)]), text });
  return indexes.get(host);
}

// The page's own words match only whole, as the problems' codes do: locked must not find a host that is blocked, ready one
// that is Assigned/Ready, nor ProvisioningFailed one with ReprovisioningFailed.
const ownWords = [...looks.values(), 'held off', 'free', 'blocked', 'on', 'off'].map(plain);
const fixedPhrases = [...ownWords, 'needs attention', 'no tenant', 'power on', 'power off', 'power unknown'];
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

function testFor(term, facts, codes) {
  const key = term.match(missingLabel)?.[1];
  if (key) return (index) => !index.labels.some((label) => label.startsWith(`${key}=`));
  // rack=r1 must not find rack=r10, nor "pool gpu" the pool gpu-2.
  if (facts.has(term)) return (index) => index.facts.has(term);
  if (ownWords.includes(term) || codes.has(term)) {
    const whole = new RegExp(`(?<![\\p{L}/])${term}(?!\\p{L})`, 'u');
    return (index) => index.names.includes(term) || whole.test(index.text) || index.labels.some((label) => whole.test(label));
  }
  if (term.includes('=')) return (index) => index.text.includes(term);
  return (index) => index.text.includes(term) || index.labels.some((label) => label.includes(term));
}

// matching gives the hosts that have every term of a text. A lock's reason or a BMC's message may hold what reads as a
// term, such as "power off", so a host that prints the text as it stands matches too.
export function matching(hosts, text) {
  const whole = plain(text);
  if (!whole) return hosts;
  const facts = new Set();
  for (const host of hosts) for (const fact of indexOf(host).facts) facts.add(fact);
  const codes = new Set(hosts.flatMap((host) => indexOf(host).codes));
  const isPhrase = (words) => facts.has(words) || codes.has(words) || fixedPhrases.includes(words);
  const tests = [];
  for (let rest = whole; rest;) {
    const [term, length] = firstTerm(rest, isPhrase);
    tests.push(testFor(term, facts, codes));
    rest = rest.slice(length).trim();
  }
  const prints = (index) => !isPhrase(whole) && index.text.includes(whole);
  return hosts.filter((host) => tests.every((test) => test(indexOf(host))) || prints(indexOf(host)));
}

export const hasWord = (text, word) => text.split(' ').includes(word);

// toggleWord adds a word to a filter's text, or takes it out.
export const toggleWord = (text, word) =>
  (hasWord(text, word) ? text.split(' ').filter((other) => other !== word).join(' ') : `${text} ${word}`).trim();

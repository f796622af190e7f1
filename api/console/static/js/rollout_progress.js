// How far a roll-out, or one of its stages, has come.
import { bar } from './bar.js';
import { el, joined, number } from './dom.js';
import { labelTitle } from './groups.js';
import { rolloutLink } from './links.js';
import { mark } from './looks.js';

// The verdicts of a baseline's hosts, each with its field in a progress, its words and its look.
const verdicts = [
  ['up-to-date', 'upToDate', 'up to date', 'in-use'],
  ['updating', 'updating', 'updating', 'updating'],
  ['failed', 'failed', 'failed', 'failed'],
  ['disputed', 'disputed', 'disputed', 'problem'],
  ['unread', 'unread', 'unread', 'problem'],
  ['withdrawn', 'withdrawn', 'withdrawn', 'maintenance'],
  ['unsuitable', 'unsuitable', 'unsuitable', 'maintenance'],
  ['waiting-for-tenant', 'waitingForTenant', 'waiting for a tenant', 'rebooting'],
  ['pending', 'pending', 'pending', 'ready'],
  ['unchecked', 'unchecked', 'unchecked', 'ready'],
].map(([verdict, field, words, look]) => ({ verdict, field, words, look }));

export const verdictNamed = (name) => verdicts.find(({ verdict }) => verdict === name) ?? { words: name, look: 'ready' };

const phaseLooks = new Map([['halted', 'failed'], ['paused', 'maintenance'], ['rolling', 'updating'], ['complete', 'in-use']]);

export const phaseMark = (phase) => mark(phaseLooks.get(phase) ?? 'ready');

export const progressBar = (progress) => bar(verdicts.map(({ field, look }) => [look, progress[field]]));

export const progressInWords = (progress) => joined(
  `${number(progress.upToDate)} of ${number(progress.selected)} up to date`,
  progress.bootUnseen && `${number(progress.bootUnseen)} not seen to boot`,
  ...verdicts.slice(1).map(({ field, words }) => progress[field] && `${number(progress[field])} ${words}`));

export const stageTitle = (stageBy, value) => labelTitle(stageBy, value || null);

export const rolloutEntry = ({ name, phase, progress, stageBy, stage }) => el('li', {},
  el('div', { class: 'line named' }, phaseMark(phase), rolloutLink(name), el('span', { class: 'muted end' }, phase)),
  el('div', { class: 'indented' }, progressBar(progress),
    el('p', { class: 'muted' }, joined(progressInWords(progress), stage !== undefined && `stage: ${stageTitle(stageBy, stage)}`))));

// The small panels around the map.
import { clockTime, day, now, ticking } from './clock.js';
import { lockInWords } from './describe.js';
import { byId, el, fill, number, setText } from './dom.js';
import { hostLink, rolloutLink } from './links.js';
import { lookOfState, mark } from './looks.js';
import { newestFirst, tellsOfProblem } from './problems.js';
import { rolloutEntry } from './rollout_progress.js';

const mostListed = 100;
const mostRollouts = 5;

// drawPanel hides a panel that has nothing to list.
function drawPanel(id, items, entry, limit = mostListed) {
  byId(id).hidden = !items.length;
  setText(byId(`${id}-count`), items.length > limit ? `${limit} of ${number(items.length)}` : number(items.length));
  fill(byId(`${id}-list`), items.slice(0, limit).map(entry));
}

const lockEntry = ({ name, lock }) => el('li', {},
  el('div', { class: 'line named' }, mark('locked'), hostLink(name), el('span', { class: 'muted end' }, 'for ', ticking(lock.since))),
  el('p', { class: 'indented brief' }, lockInWords(lock)));

const unknownEntry = (machine) => el('li', { class: 'line' }, el('code', {}, machine.mac), el('span', {}, machine.address),
  el('span', { class: 'muted end' }, `${number(machine.requests)}×, `, ticking(machine.lastSeen), ' ago'));

function subjectOf(event) {
  const [kind, name] = event.subject.split(':');
  if (kind === 'host') return hostLink(name);
  return kind === 'baseline' ? rolloutLink(name) : el('b', {}, 'The site');
}

function lookOfEvent(event) {
  if (tellsOfProblem(event) && event.state !== 'Failed') return 'problem';
  return event.host ? lookOfState(event) : 'ready';
}

const activityEntry = (event) => el('li', {},
  el('div', { class: 'line named' }, mark(lookOfEvent(event)), subjectOf(event),
    el('span', { class: 'muted end' }, day(event.time) === day(now()) ? clockTime(event.time) : [ticking(event.time), ' ago'])),
  el('p', { class: 'indented brief' }, event.message));

// drawAside takes the hosts that the filter has found.
export function drawAside({ unknown, activity, rollouts, site }, hosts) {
  const unfinished = (rollouts ?? []).filter(({ phase }) => phase !== 'complete').sort((a, b) => b.halted - a.halted);
  drawPanel('unfinished', unfinished, rolloutEntry, mostRollouts);
  drawPanel('locks', hosts.filter((host) => host.lock).sort((a, b) => newestFirst(a.lock, b.lock)), lockEntry);
  drawPanel('unknown', unknown.toSorted((a, b) => Date.parse(b.lastSeen) - Date.parse(a.lastSeen)), unknownEntry);
  drawPanel('warnings', site?.warnings ?? [], (warning) => el('li', {}, warning.message));
  fill(byId('activity'), activity.length ? activity.map(activityEntry) : [el('li', { class: 'muted' }, 'Nothing recent.')]);
}

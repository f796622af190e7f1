// What a host is doing, what is wrong with it, and what can be done about that.
import { clockTime, now, ticking } from './clock.js';
import { byId, commandLine, el, fill, logLines, setText } from './dom.js';
import { mark } from './looks.js';
import { newestFirst, problemHeading, withoutConditions } from './problems.js';

const part = (title, ...content) => el('div', {}, el('h3', { class: 'muted' }, title), ...content);

const list = (title, items) => items?.length > 0 && part(title, el('ul', {}, items.map((item) => el('li', {}, item))));

const error = (text) => text && el('p', { class: 'error' }, mark('problem'), text);

function wait({ for: awaited, until, then }) {
  const when = until && (Date.parse(until) > now() ? [`At ${clockTime(until)}, in `, ticking(until)] : ['Now']);
  return [awaited, then && el('p', { class: 'muted' }, when || 'Then', `: ${then}`)];
}

const lockNotice = (lock) => el('p', { class: 'notice locked', id: 'lock' }, mark('locked'),
  el('b', {}, lock.off ? 'Locked and held off' : 'Locked'), ' for ', ticking(lock.since), `: ${lock.reason}`);

const progressMeter = ({ phase, percent }) => el('label', { id: 'progress' },
  el('b', {}, phase), ` ${percent}%`, el('progress', { max: 100, value: percent }));

// The lines of a running install change in place, so that whoever has scrolled back in them is not thrown to the end.
const lastLinesPart = part('Last lines on the serial console', logLines('', { id: 'last-lines' }));

// drawExplanation makes do with the stored host where its node gives no explanation.
export function drawExplanation(host, explanation) {
  const lastLines = explanation?.console ?? host.failure?.console;
  setText(lastLinesPart.querySelector('span'), lastLines ?? '');
  const waysOut = list('What you can do', explanation?.waysOut.map(({ command, effect }) => [commandLine(command), el('p', { class: 'muted' }, effect)]));
  fill(byId('explanation'), [
    explanation && el('p', { class: 'summary' }, explanation.summary),
    host.lock && lockNotice(host.lock),
    host.progress && progressMeter(host.progress),
    host.overdue && error('It has been in this state for longer than a healthy host is.'),
    error(withoutConditions(explanation?.lastError ?? host.problem, host.conditions)),
    explanation?.consoleProblem && error(`Serial console: ${explanation.consoleProblem}`),
    host.conditions.length > 0 && part('Conditions', el('ul', { id: 'conditions' }, host.conditions.toSorted(newestFirst).map(
      (condition) => el('li', { class: 'error' }, problemHeading(condition), el('p', {}, condition.message))))),
    host.problem && waysOut,
    lastLines && lastLinesPart,
    list('Waiting for', explanation?.waits.map(wait)),
    list('Deferred', explanation?.deferred),
    !host.problem && waysOut,
  ]);
}

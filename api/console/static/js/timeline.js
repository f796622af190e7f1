// A host's history, newest first, sorted into lanes that can be shown alone.
import { clockTime, day, duration } from './clock.js';
import { byId, counted, el, fill, logLines } from './dom.js';
import { lookOfState, mark } from './looks.js';
import { tellsOfProblem } from './problems.js';

const lanes = new Map([
  ['State', ['state-changed', 'failed', 'recovered']],
  ['Token', ['host-locked', 'host-unlocked']],
  ['Power', ['power-command', 'power-changed', 'power-drift', 'command-failed']],
  ['Boot', ['attempt-armed', 'attempt-disarmed', 'attempt-restarted', 'script-served', 'serve-void', 'sent-to-disk', 'progress', 'installed',
    'failure-reported', 'phone-home', 'boot-override-served', 'instance-ready']],
  ['Firmware', ['update-queued', 'update-withdrawn', 'update-finished', 'update-failed', 'task-found', 'task-scheduled', 'task-ended']],
  ['Other', []],
]);

let history = [];
let chosen = new Set();

for (const lane of lanes.keys()) {
  const button = el('button', { type: 'button', 'aria-pressed': false }, lane);
  button.addEventListener('click', () => {
    chosen = chosen.symmetricDifference(new Set([lane]));
    button.setAttribute('aria-pressed', chosen.has(lane));
    drawTimeline(history);
  });
  byId('lanes').append(button);
}

// clearTimeline is for another host, whose failure a lane that was chosen for the last one could hide.
export function clearTimeline() {
  [history, chosen] = [[], new Set()];
  for (const button of byId('lanes').children) button.setAttribute('aria-pressed', false);
  byId('timeline').replaceChildren();
}

const laneOf = (event) => [...lanes].find(([, kinds]) => kinds.includes(event.kind))?.[0] ?? 'Other';

// entriesOf adds what lies between events: how long a state lasted, and where the token changed hands.
function entriesOf(events) {
  let leftAt = null;
  return events.flatMap((event, i) => {
    const entries = [];
    const earlier = events[i + 1];
    if (earlier && earlier.holder !== event.holder) {
      entries.push({ event, lane: 'Token', text: ['the power token passes from ', el('b', {}, earlier.holder), ' to ', el('b', {}, event.holder)] });
    }
    if (event.kind !== 'state-changed') {
      return [...entries, { event, lane: laneOf(event), isProblem: tellsOfProblem(event), text: [event.message], full: true }];
    }
    const stay = leftAt && el('span', { class: 'muted' }, ` for ${duration(Date.parse(leftAt) - Date.parse(event.time))}`);
    leftAt = event.time;
    return [...entries, { event, lane: 'State', begins: true, text: [el('b', {}, event.state), stay], full: true }];
  });
}

function row({ event, lane, isProblem, begins, text, full }) {
  const look = lookOfState(event);
  return el('li', { class: `${look} ${begins ? 'begins' : ''}` },
    el('time', { class: 'muted', datetime: event.time, title: event.time }, clockTime(event.time)),
    el('span', { class: 'rail' }, begins && mark(look)),
    el('span', { class: 'lane muted' }, lane),
    el('div', {}, isProblem && mark('problem'), text,
      full && event.by && el('span', { class: 'muted' }, ` · by ${event.by}`),
      full && event.detail && el('p', { class: 'muted' }, event.detail),
      full && event.log && logLines(event.log),
      full && event.console && logLines(event.console)));
}

export function drawTimeline(events) {
  history = events;
  const entries = entriesOf(events).filter(({ lane }) => !chosen.size || chosen.has(lane));
  const days = Map.groupBy(entries, ({ event }) => day(event.time));
  const rows = [...days].flatMap(([title, ofDay]) => [el('li', { class: 'day muted' }, title), ...ofDay.map(row)]);
  const none = events.length ? `These lanes have none of the latest ${counted(events.length, 'event')}.` : 'No events.';
  fill(byId('timeline'), rows.length ? rows : [el('li', { class: 'day muted' }, none)]);
}

// One host's page: the server's explanation, its details, and its timeline.
import { inWords } from './api.js';
import { clockTime, now, ticking } from './clock.js';
import { byId, el, fill, say, setText } from './dom.js';
import { lookOf, looks, mark } from './looks.js';
import { drawTimeline } from './timeline.js';

const fewEvents = 100;
const mostEvents = 2000;

// page is replaced with each host, so that a late answer about the last one is dropped.
let page = null;

byId('older').addEventListener('click', () => {
  page.limit = Math.min(4 * page.limit, mostEvents);
  refreshHost();
});

export function openHost(api, name) {
  page = { api, name, limit: fewEvents, reading: false, stale: false };
  setText(byId('host-name'), name);
  say(byId('host-error'), '');
  for (const id of ['host-state', 'explanation', 'facts', 'timeline']) byId(id).replaceChildren();
  byId('older').hidden = true;
  refreshHost();
}

export function closeHost() {
  page = null;
}

// refreshHost reads the host again. Calls during a reading add up to one more.
export async function refreshHost() {
  const mine = page;
  mine.stale = true;
  if (mine.reading) return;
  mine.reading = true;
  while (mine.stale && mine === page) {
    mine.stale = false;
    await read(mine);
  }
  mine.reading = false;
}

async function read(mine) {
  const path = `hosts/${mine.name}`;
  // The explanation needs the host's node, and the rest only the database, so each is shown if it can be had.
  const results = await Promise.allSettled([
    readHost(mine.api, path), mine.api.get(`${path}/explain`), mine.api.get(`${path}/events`, { order: 'newest', limit: mine.limit })]);
  if (mine !== page) return;
  const [details, explanation, events] = results.map((result) => result.value);
  const failure = results.find((result) => result.status === 'rejected');
  say(byId('host-error'), failure && inWords(failure.reason));
  if (details) drawDetails(...details);
  fill(byId('explanation'), explanation ? explain(explanation) : []);
  if (events) {
    drawTimeline(events.items);
    byId('older').hidden = !events.next || mine.limit === mostEvents;
  }
}

async function readHost(api, path) {
  const host = await api.get(path);
  // The instance may have ended in between.
  return [host, host.instanceId && (await api.get(`instances/${host.instanceId}`).catch(() => null))];
}

const part = (title, items) => items.length > 0 && el('div', {}, el('h3', {}, title), el('ul', {}, items.map((item) => el('li', {}, item))));

function wait({ for: awaited, until, then }) {
  const when = until && (Date.parse(until) > now() ? [`At ${clockTime(until)}, in `, ticking(until)] : ['Now']);
  return [awaited, then && el('p', { class: 'muted' }, when || 'Then', `: ${then}`)];
}

// commandLine wraps between words, and never inside a flag.
const commandLine = (command) => el('code', {}, command.split(' ').flatMap((word, i) => [i && ' ', el('span', {}, word)]));

const explain = (explanation) => [
  el('p', { class: 'summary' }, explanation.summary),
  explanation.overdue && el('p', { class: 'error' }, mark('problem'), 'It has been in this state for longer than a healthy host is.'),
  explanation.lastError && el('p', { class: 'error' }, mark('problem'), explanation.lastError),
  part('Waiting for', explanation.waits.map(wait)),
  part('Deferred', explanation.deferred),
  part('What you can do', explanation.waysOut.map(({ command, effect }) => [commandLine(command), el('p', { class: 'muted' }, effect)])),
];

const joined = (...parts) => parts.filter(Boolean).join(' · ');

const machine = ({ vendor, model, serial }) => joined([vendor, model].join(' ').trim(), serial);

const update = ({ kind, versions }) => `${kind}: ${Object.entries(versions ?? {}).map((pair) => pair.join(' ')).join(', ')}`;

function drawDetails(host, instance) {
  const look = lookOf(host);
  const fact = (title, ...value) => el('div', {}, el('span', { class: 'muted' }, title), el('b', {}, ...value));
  fill(byId('host-state'), [
    fact(host.state === looks.get(look) ? 'State' : looks.get(look), mark(look), host.state),
    fact('For', ticking(host.stateSince)),
    fact('Power', joined(host.powerState, host.desiredPowerState && `desired ${host.desiredPowerState}`)),
    fact('Power token', host.powerToken.holder),
  ]);
  const facts = [
    ['Instance', instance && joined(`${instance.tenant}/${instance.name}`, instance.status, instance.evidence && `evidence ${instance.evidence}`)],
    ['Instance id', host.instanceId && el('code', {}, host.instanceId)],
    ['Image', instance?.image],
    ['Progress', host.progress?.phase],
    ['Attempt', instance?.attempt && joined(String(instance.attempt), `served ${instance.customPxeServeCount} of ${instance.customPxeServeLimit}`,
      `completion ${instance.completion}`)],
    ['Availability', host.availability],
    ['Maintenance', host.maintenance && 'on'],
    ['Boot override', host.bootOverride && (host.bootOverride.once ? 'for one boot' : 'for every boot')],
    ['Update', host.update && update(host.update)],
    ...host.pendingUpdates.map((pending) => ['Pending update', update(pending)]),
    ['Disks', host.dataOwner ? `hold data of tenant ${host.dataOwner}` : "hold no tenant's data"],
    ['Machine', machine(host.system)],
    ['MACs', el('code', {}, host.macs.join(' '))],
    ['BMC', host.bmc.address],
    ...host.dpus.map((dpu) => [`DPU ${dpu.name}`, joined(dpu.bmc.address, machine(dpu.system))]),
    ['Node', host.node],
    ['Labels', Object.entries(host.labels ?? {}).map(([key, value]) => el('span', { class: 'label' }, `${key}=${value}`))],
  ].filter(([, value]) => value && value.length !== 0);
  fill(byId('facts'), facts.flatMap(([title, value]) => [el('dt', { class: 'muted' }, title), el('dd', {}, value)]));
}

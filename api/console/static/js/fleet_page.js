// The fleet's page: counts that double as the legend and as filters, the hosts that need attention, and the map.
import { clockTime, ticking } from './clock.js';
import { byId, el, fill, number, say, setText } from './dom.js';
import { grouped, groupings, matcher } from './filter.js';
import { lookOf, lookOfState, looks, mark, problemOf } from './looks.js';
import { drawMap, mostCells } from './map.js';
import { filterAddress, hostAddress, routedFilter } from './route.js';

const fewProblems = 5;
const mostUnknown = 100;

let fleet = null;
let filter = routedFilter();
let shownProblems = fewProblems;

function change(part) {
  filter = { ...filter, ...part };
  shownProblems = fewProblems;
  history.replaceState(null, '', filterAddress(filter));
  drawFleet(fleet);
}

const tiles = new Map([...looks].map(([look, title]) => {
  const tile = el('button', { type: 'button', class: `tile ${look}` }, el('b', {}), el('span', {}, mark(look), title));
  tile.addEventListener('click', () => change({ show: filter.show.symmetricDifference(new Set([look])) }));
  byId('looks').append(tile);
  return [look, tile];
}));

byId('search').addEventListener('input', ({ target }) => change({ text: target.value }));
byId('group').addEventListener('change', ({ target }) => change({ group: target.value }));
byId('clear').addEventListener('click', () => {
  byId('search').value = '';
  byId('search').focus();
  change({ text: '', show: new Set() });
});
byId('attention-more').addEventListener('click', () => {
  shownProblems *= 4;
  drawFleet(fleet);
});

// openFleet takes up the filters in the address.
export function openFleet() {
  filter = routedFilter();
  byId('search').value = filter.text;
}

export const fleetAddress = () => filterAddress(filter);

export const needsAttention = (host) => ['failed', 'problem'].includes(lookOf(host));

const hostLink = (name) => el('a', { href: hostAddress(name) }, name);

const nothing = (text) => el('li', { class: 'muted' }, text);

function drawAttention(hosts, filtered) {
  const failed = (host) => host.state === 'Failed';
  const affected = hosts.filter(needsAttention).sort((a, b) => failed(b) - failed(a) || Date.parse(b.stateSince) - Date.parse(a.stateSince));
  say(byId('attention-count'), affected.length && number(affected.length));
  byId('attention-more').hidden = affected.length <= shownProblems;
  const entries = affected.slice(0, shownProblems).map((host) => el('li', {},
    el('div', { class: 'line' }, mark(lookOf(host)), hostLink(host.name),
      el('span', { class: 'muted end' }, `${looks.get(lookOfState(host))} for `, ticking(host.stateSince))),
    el('p', { class: 'brief' }, problemOf(host))));
  const none = filtered ? 'No host that matches has a problem.' : 'No host has a problem.';
  fill(byId('attention-list'), entries.length ? entries : [nothing(fleet.site ? none : 'Loading…')]);
}

function drawAside({ unknown, activity, site }) {
  byId('unknown').hidden = !unknown.length;
  setText(byId('unknown-count'), unknown.length > mostUnknown ? `latest ${mostUnknown} of ${number(unknown.length)}` : number(unknown.length));
  const latest = unknown.toSorted((a, b) => Date.parse(b.lastSeen) - Date.parse(a.lastSeen)).slice(0, mostUnknown);
  fill(byId('unknown-list'), latest.map((machine) => el('li', { class: 'line' }, el('code', {}, machine.mac), el('span', {}, machine.address),
    el('span', { class: 'muted end' }, `${number(machine.requests)}×, `, ticking(machine.lastSeen), ' ago'))));

  const entries = activity.toReversed().map((event) => el('li', {},
    el('div', { class: 'line' }, mark(lookOfState(event)), hostLink(event.host), el('span', { class: 'muted end' }, clockTime(event.time))),
    el('p', { class: 'brief' }, event.message)));
  fill(byId('activity'), entries.length ? entries : [nothing('Nothing recent.')]);

  const warnings = site?.warnings ?? [];
  byId('warnings').hidden = !warnings.length;
  setText(byId('warning-count'), number(warnings.length));
  fill(byId('warning-list'), warnings.map((warning) => el('li', {}, warning.message)));
}

function mapNote(all, shown) {
  if (!fleet.site) return 'Loading…';
  if (!all) return 'No host is registered yet. Add some with: reeve host import FILE';
  if (!shown) return 'No host matches the filters.';
  return shown > mostCells ? `The map holds ${number(mostCells)} hosts, those with a problem first. Filter to see the rest.` : '';
}

export function drawFleet(latest) {
  fleet = latest;
  const all = [...fleet.hosts.values()];
  const matching = all.filter(matcher(filter.text));
  const byLook = Map.groupBy(matching, lookOf);
  for (const [look, tile] of tiles) {
    setText(tile.firstChild, number(byLook.get(look)?.length ?? 0));
    tile.classList.toggle('empty', !byLook.has(look));
    tile.setAttribute('aria-pressed', filter.show.has(look));
  }
  const shown = [...looks.keys()].filter((look) => !filter.show.size || filter.show.has(look)).flatMap((look) => byLook.get(look) ?? []);
  const filtered = Boolean(filter.text || filter.show.size);
  byId('clear').hidden = !filtered;
  setText(byId('shown'), filtered ? `${number(shown.length)} of ${number(all.length)}` : number(all.length));
  fill(byId('group'), groupings(all).map(([value, title]) => el('option', { value }, title)));
  if (byId('group').value !== filter.group) byId('group').value = filter.group;
  say(byId('map-note'), mapNote(all.length, shown.length));
  drawAttention(matching, Boolean(filter.text));
  drawAside(fleet);
  drawMap(grouped(shown.slice(0, mostCells), filter.group));
}

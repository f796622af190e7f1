// The pools: how many hosts each has free, why the others are not, and what kinds of host could be rented now.
import { inWords } from './api.js';
import { bar } from './bar.js';
import { byId, counted, el, fill, naturally, number, say } from './dom.js';
import { kindInWords } from './hardware.js';
import { filterLink } from './links.js';
import { mark } from './looks.js';
import { Reader, outcome } from './reader.js';

export const title = 'Pools';

const mostPools = 200;
const mostKinds = 20;

// The availabilities in the order of the bar, each with its look. Any other looks like a problem.
const availabilityLooks = new Map([
  ['free', 'ready'], ['in-use', 'in-use'], ['being-cleaned', 'releasing'], ['busy', 'updating'], ['registering', 'registering'],
  ['maintenance', 'maintenance'], ['boot-override', 'maintenance'], ['locked', 'locked'], ['failed', 'failed'],
]);

let reader = null;
let kindsByPool = new Map();

export function open(fleet) {
  reader = new Reader(() => outcome(fleet.api.list('capacity')), ({ value, error }) => {
    say(byId('pools-error'), error && inWords(error));
    kindsByPool = Map.groupBy(value?.items ?? [], (kind) => kind.pool);
    drawPools(fleet);
  });
  drawPools(fleet);
  byId('pools-title').focus({ preventScroll: true });
}

export function close() {
  reader.stop();
  kindsByPool = new Map();
}

export function draw(fleet, change) {
  if (change.site) reader.refresh();
  drawPools(fleet);
}

function drawPools(fleet) {
  const pools = [...Map.groupBy(fleet.hosts.values(), (host) => host.pool)].sort(([a], [b]) => naturally(a, b));
  fill(byId('pool-list'), pools.slice(0, mostPools).map(([name, hosts]) => poolPanel(name, hosts)));
  say(byId('pools-note'), poolsNote(fleet, pools.length));
}

function poolsNote({ asOf, site }, pools) {
  if (!asOf) return 'Loading…';
  if (!pools) return 'No host is registered yet.';
  if (site.paused) return 'Nothing can be rented while the site is paused.';
  return pools > mostPools ? `These are ${mostPools} of ${number(pools)} pools. For all: reeve capacity` : '';
}

function poolPanel(name, hosts) {
  const byAvailability = Map.groupBy(hosts, (host) => host.availability);
  const parts = [...new Set([...availabilityLooks.keys(), ...[...byAvailability.keys()].sort()])]
    .filter((availability) => byAvailability.has(availability))
    .map((availability) => ({ availability, look: availabilityLooks.get(availability) ?? 'problem', count: byAvailability.get(availability).length }));
  const free = byAvailability.get('free') ?? [];
  const reserved = free.filter((host) => host.dataOwner).length;
  return el('section', { class: 'panel pool', 'data-pool': name },
    el('div', { class: 'line named' }, el('h2', {}, filterLink(`pool ${name}`, name)),
      el('span', { class: 'end' }, el('b', {}, number(free.length)), el('span', { class: 'muted' }, ` of ${number(hosts.length)} free`))),
    bar(parts.map(({ look, count }) => [look, count])),
    el('ul', { class: 'legend' }, parts.map(({ availability, look, count }) =>
      el('li', {}, mark(look), filterLink(`pool ${name} availability=${availability}`, `${number(count)} ${availability}`)))),
    reserved > 0 && el('p', { class: 'muted' }, `Of the free hosts, ${number(reserved)} can go only to the tenant whose data is on the disks.`),
    kindList(kindsByPool.get(name) ?? []));
}

function kindList(kinds) {
  const more = kinds.length - mostKinds;
  return kinds.length > 0 && el('div', {}, el('h3', { class: 'muted' }, 'To rent now'), el('ul', { class: 'entries kinds' },
    kinds.toSorted((a, b) => b.count - a.count).slice(0, mostKinds).map((kind) =>
      el('li', {}, el('b', {}, counted(kind.count, 'host')), el('span', {}, kindInWords(kind)))),
    more > 0 && el('li', { class: 'muted' }, el('b', {}), `and ${counted(more, 'more kind')}: reeve capacity`)));
}

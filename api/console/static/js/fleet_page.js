// The fleet's page: counts that double as the legend and as filters, and the map.
import { drawAside } from './aside.js';
import { drawAttention, shortenAttention } from './attention.js';
import { byId, el, fill, joined, number, say, setText } from './dom.js';
import { matching, toggleWord } from './filter.js';
import { grouped, groupings, knownGrouping } from './groups.js';
import { lookOf, looks, mark } from './looks.js';
import { drawMap, focusCell, mostCells } from './map.js';
import { filterAddress, hostAddress, rememberView, routedFilter } from './route.js';

export const title = 'Fleet';

let fleet = null;
let filter = null;
// leftBy is what had the focus when the page was left.
let leftBy = null;

const isFiltered = () => Boolean(filter.text || filter.show.size);

function change(part) {
  filter = { ...filter, ...part };
  shortenAttention();
  history.replaceState(null, '', filterAddress(filter));
  rememberView(filter);
  draw(fleet);
}

function search(text) {
  byId('search').value = text;
  change({ text });
}

// showMap is for a small screen, where the map is out of sight of the controls that filter it.
const showMap = () => (byId('map').querySelector('.cell') ?? byId('map-note')).scrollIntoView({ block: 'nearest' });

const tiles = new Map([...looks].map(([look, name]) => {
  const tile = el('button', { type: 'button', class: `tile ${look}` }, el('b', {}), el('span', {}, mark(look), name));
  tile.addEventListener('click', () => {
    change({ show: filter.show.symmetricDifference(new Set([look])) });
    if (filter.show.size) showMap();
  });
  byId('looks').append(tile);
  return [look, tile];
}));

byId('search').addEventListener('input', ({ target }) => change({ text: target.value }));
byId('group').addEventListener('change', ({ target }) => change({ group: target.value }));
byId('clear').addEventListener('click', () => {
  filter.show.clear();
  search('');
  byId('search').focus();
});
byId('attention-codes').addEventListener('click', ({ target }) => {
  const code = target.closest('button')?.value;
  if (code) search(toggleWord(filter.text, code));
});

export function open(latest, _name, lastRoute) {
  const { text, show, group } = routedFilter();
  filter = { text, show: show.intersection(looks), group: knownGrouping(group) };
  rememberView(filter);
  byId('search').value = text;
  if (lastRoute?.page !== 'host') shortenAttention();
  draw(latest);
  if (!lastRoute || lastRoute.page === 'fleet') return;
  if (lastRoute.page === 'host' && focusHost(lastRoute.name)) return;
  byId('fleet-title').focus({ preventScroll: true });
  if (isFiltered()) showMap();
}

// focusHost goes back to the link that opened a host, so that a list can be worked through, or else to its cell. It says
// whether there was either.
function focusHost(name) {
  if (!leftBy?.isConnected || leftBy.hash !== hostAddress(name)) return focusCell(name);
  leftBy.focus();
  return true;
}

export function close() {
  leftBy = document.activeElement;
}

function mapNote(all, shown) {
  if (!fleet.asOf) return 'Loading…';
  if (!all) return 'No host is registered yet. Add some with: reeve host import FILE';
  if (!shown) return 'No host matches the filters.';
  return shown > mostCells ? `The map holds ${number(mostCells)} hosts, those with a problem first. Filter to see the rest.` : '';
}

function drawTiles(byLook) {
  for (const [look, tile] of tiles) {
    setText(tile.firstChild, number(byLook.get(look)?.length ?? 0));
    tile.classList.toggle('empty', !byLook.has(look));
    tile.setAttribute('aria-pressed', filter.show.has(look));
  }
}

function drawTools(all, shown) {
  const filtered = isFiltered();
  const chosen = [...filter.show].map((look) => looks.get(look)).join(', ');
  byId('clear').hidden = !filtered;
  setText(byId('shown'), filtered ? joined(`${number(shown.length)} of ${number(all.length)}`, chosen) : number(all.length));
  fill(byId('group'), groupings(all, filter.group).map(([value, name]) => el('option', { value }, name)));
  if (byId('group').value !== filter.group) byId('group').value = filter.group;
  say(byId('map-note'), mapNote(all.length, shown.length));
}

export function draw(latest) {
  fleet = latest;
  const all = [...fleet.hosts.values()];
  const found = matching(all, filter.text);
  const byLook = Map.groupBy(found, lookOf);
  const shown = [...looks.keys()].filter((look) => !filter.show.size || filter.show.has(look)).flatMap((look) => byLook.get(look) ?? []);
  byId('fleet').classList.toggle('map-first', filter.show.size > 0);
  drawTiles(byLook);
  drawTools(all, shown);
  drawAttention(found, { loaded: Boolean(fleet.asOf), filterText: filter.text });
  drawAside(fleet, found);
  drawMap(grouped(shown.slice(0, mostCells), filter.group));
}

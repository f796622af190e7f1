// The map has a link for each host. Only the cells whose host has changed are touched.
import { cardDetail, describe } from './describe.js';
import { arrange, byId, counted, el, setText } from './dom.js';
import { lookOf } from './looks.js';
import { hostAddress } from './route.js';

export const mostCells = 20_000;
const mostCards = 96;

const map = byId('map');
let cells = new Map();
let layout = '';
// current is the one cell that Tab stops at.
let current = null;

function paint(cell, host, asCard) {
  if (cell.host === host && cell.asCard === asCard) return;
  Object.assign(cell, { host, asCard });
  cell.link.className = `cell ${lookOf(host)}`;
  cell.link.setAttribute('aria-label', describe(host));
  cell.link.replaceChildren(...(asCard ? [el('b', {}, host.name), el('span', {}, cardDetail(host))] : []));
}

function layOut(groups, total) {
  const focused = document.activeElement === current;
  const width = map.clientWidth;
  const old = new Map([...map.children].map((section) => [section.value, section]));
  arrange(map, groups.map(({ value, title, members }) => {
    const section = old.get(value) ?? Object.assign(el('section', {}, el('h3', {}), el('div', { class: 'cells' })), { value });
    section.firstChild.hidden = !title;
    section.firstChild.replaceChildren(title, ' ', el('span', { class: 'muted' }, counted(members.length, 'host')));
    arrange(section.lastChild, members.map((host) => cells.get(host.name).link));
    return section;
  }));
  // The cells shrink so that the fleet fits on about one screen.
  const pitch = Math.floor(Math.sqrt((width * innerHeight * (groups.length > 1 ? 0.55 : 0.7)) / total));
  map.style.setProperty('--pitch', `${Math.min(32, Math.max(7, pitch))}px`);
  map.style.setProperty('--group-columns', Math.ceil(Math.sqrt(total / groups.length)));
  // Cards widen for long names, which they never cut short: two may differ in any place.
  map.style.setProperty('--name-length', Math.max(0, ...[...cells.keys()].slice(0, mostCards).map((name) => name.length)));
  map.classList.toggle('cards', total <= mostCards);
  map.classList.toggle('many-groups', total > mostCards && groups.length > 8);
  makeCurrent(current?.isConnected ? current : map.querySelector('.cell'));
  if (focused) current?.focus({ preventScroll: true });
}

export function drawMap(groups) {
  const hosts = groups.flatMap((group) => group.members);
  const old = cells;
  cells = new Map();
  for (const host of hosts) {
    const cell = old.get(host.name) ?? { link: el('a', { href: hostAddress(host.name), tabindex: -1, 'data-host': host.name }) };
    paint(cell, host, hosts.length <= mostCards);
    cells.set(host.name, cell);
  }
  const wanted = JSON.stringify([innerWidth, innerHeight, groups.map(({ title, members }) => [title, members.map((host) => host.name)])]);
  if (wanted !== layout) layOut(groups, hosts.length);
  layout = wanted;
  showReadout();
}

// focusCell says whether the map has the host.
export function focusCell(name) {
  cells.get(name)?.link.focus();
  return cells.has(name);
}

function makeCurrent(link) {
  if (current) current.tabIndex = -1;
  current = link;
  if (current) current.tabIndex = 0;
}

let pointedAt = '';

function showReadout() {
  const host = cells.get(pointedAt)?.host;
  setText(byId('readout').firstChild, host ? describe(host) : 'Point at a host, or move with the arrow keys. Enter opens it.');
}

function point(name) {
  pointedAt = name;
  showReadout();
}

function neighbour(link, key) {
  const grid = link.parentElement;
  const before = grid.parentElement.previousElementSibling?.lastChild.lastChild;
  const after = grid.parentElement.nextElementSibling?.lastChild.firstChild;
  const columns = getComputedStyle(grid).gridTemplateColumns.split(' ').length;
  const at = (step) => grid.children[[...grid.children].indexOf(link) + step];
  switch (key) {
    case 'ArrowLeft': return link.previousSibling ?? before;
    case 'ArrowRight': return link.nextSibling ?? after;
    case 'ArrowUp': return at(-columns) ?? before;
    case 'ArrowDown': return at(columns) ?? after ?? grid.lastChild;
    case 'Home': return map.firstChild.lastChild.firstChild;
    case 'End': return map.lastChild.lastChild.lastChild;
    default: return null;
  }
}

map.addEventListener('keydown', (event) => {
  const next = !event.altKey && !event.metaKey && neighbour(event.target, event.key);
  if (!next) return;
  event.preventDefault();
  next.focus();
});
map.addEventListener('focusin', ({ target }) => {
  makeCurrent(target);
  point(target.dataset.host);
});
map.addEventListener('pointerover', ({ target }) => point(target.closest('.cell')?.dataset.host ?? pointedAt));
map.addEventListener('pointerleave', () => point(''));

// Signs in, and shows the page that the address names.
import { Api } from './api.js';
import { byId, setText } from './dom.js';
import { Fleet } from './fleet.js';
import * as fleetPage from './fleet_page.js';
import { drawHeader, drawNavigation } from './header.js';
import * as hostPage from './host_page.js';
import { needsAttention } from './looks.js';
import * as poolsPage from './pools_page.js';
import * as rolloutsPage from './rollouts_page.js';
import { fleetAddress, routedPage, takeToken } from './route.js';
import { forgetToken, keepToken, keptToken, signOutEverywhere } from './session.js';

// Each page has a title, and the functions open(fleet, name, lastRoute), draw(fleet, change) and close().
const pages = { fleet: fleetPage, host: hostPage, pools: poolsPage, rollouts: rolloutsPage };
const refusalKey = 'reeve-refusal';

let token = null;
let fleet = null;
let route = null;

function show(page) {
  for (const main of document.querySelectorAll('main')) main.hidden = main.id !== page;
}

const title = () => `${route.name ?? pages[route.page].title} · Reeve`;

function drawFrame() {
  drawHeader(fleet);
  const affected = [...fleet.hosts.values()].filter(needsAttention).length;
  const prefix = affected ? `(${affected}) ` : '';
  document.title = (fleet.connection === 'lost' ? 'Disconnected · ' : prefix) + title();
}

function draw(change) {
  if (fleet.connection === 'refused') {
    forgetToken(token);
    return leave('Reeve no longer accepts the token.');
  }
  drawFrame();
  pages[route.page].draw(fleet, change);
}

function navigate() {
  const last = route;
  if (last) pages[last.page].close();
  route = routedPage();
  show(route.page);
  if (last && last.page !== route.page) scrollTo(0, 0);
  pages[route.page].open(fleet, route.name, last);
  drawNavigation(route.page);
  drawFrame();
}

// leave loads the page anew, which leaves nothing of the fleet in it.
function leave(reason) {
  fleet.stop();
  sessionStorage.setItem(refusalKey, reason);
  location.reload();
}

function askForToken(reason) {
  if (fleet) {
    forgetToken(token);
    return leave(reason);
  }
  show('sign-in');
  setText(byId('refusal'), reason);
  byId('token').select();
  byId('token').focus();
}

function begin() {
  fleet?.stop();
  token = keptToken();
  fleet = new Fleet(new Api(token), draw);
  byId('token').value = '';
  byId('sign-out').hidden = false;
  navigate();
  if (!document.hidden) fleet.follow();
}

async function signIn(given, onDevice) {
  const refusal = await keepToken(given.trim(), onDevice);
  if (refusal) askForToken(refusal);
  else begin();
}

function arrive() {
  const link = takeToken();
  const refusal = sessionStorage.getItem(refusalKey) ?? '';
  sessionStorage.removeItem(refusalKey);
  if (link.token) signIn(link.token, false);
  else if (fleet) navigate();
  else if (keptToken()) begin();
  else if (link.sent) askForToken('The link has its token before the #, where proxies can log it. Replace that token, and link to #token=TOKEN.');
  else askForToken(refusal);
}

function followSignOut() {
  if (fleet && keptToken() !== token) leave('');
}

byId('sign-in').addEventListener('submit', (event) => {
  event.preventDefault();
  signIn(byId('token').value, byId('remember').checked);
});
byId('sign-out').addEventListener('click', () => {
  signOutEverywhere();
  followSignOut();
});
addEventListener('storage', followSignOut);
addEventListener('hashchange', arrive);
addEventListener('keydown', (event) => {
  if (!fleet || event.target.matches('input, select') || event.ctrlKey || event.metaKey) return;
  if (event.key === 'Escape' && route.page !== 'fleet') location.hash = fleetAddress();
  if (event.key === '/' && route.page === 'fleet') {
    event.preventDefault();
    byId('search').focus();
  }
});
// A browser has six connections to a server, so tabs in the background give up their stream.
document.addEventListener('visibilitychange', () => {
  if (!fleet) return;
  if (document.hidden) {
    fleet.stop();
    document.title = title();
  } else if (keptToken() === token) {
    fleet.follow();
    drawHeader(fleet);
  } else {
    leave('');
  }
});
arrive();

// Signs in, and shows the page that the address names.
import { Api } from './api.js';
import { byId, setText } from './dom.js';
import { Fleet } from './fleet.js';
import { drawFleet, fleetAddress, needsAttention, openFleet } from './fleet_page.js';
import { drawHeader } from './header.js';
import { closeHost, openHost, refreshHost } from './host_page.js';
import { hostAddress, routedHost, takeToken } from './route.js';
import { forgetToken, keepToken, keptToken } from './session.js';

let api = null;
let fleet = null;
let shownHost;

function show(page) {
  for (const main of document.querySelectorAll('main')) main.hidden = main.id !== page;
}

function draw(affects) {
  if (fleet.connection === 'refused') return signOut('Reeve no longer accepts the token.');
  drawHeader(fleet);
  const affected = [...fleet.hosts.values()].filter(needsAttention).length;
  const prefix = fleet.connection === 'lost' ? 'Disconnected · ' : affected ? `(${affected}) ` : '';
  document.title = `${prefix}${shownHost ?? 'Fleet'} · Reeve`;
  if (!shownHost) drawFleet(fleet);
  else if (affects(shownHost)) refreshHost();
}

function navigate() {
  const left = shownHost;
  shownHost = routedHost();
  show(shownHost ? 'host' : 'fleet');
  if (shownHost) {
    byId('back').href = fleetAddress();
    openHost(api, shownHost);
    byId('host-name').focus();
  } else {
    closeHost();
    openFleet();
  }
  draw(() => false);
  if (left && !shownHost) (byId('map').querySelector(`[href="${CSS.escape(hostAddress(left))}"]`) ?? byId('search')).focus();
}

// signOut loads the page anew, which leaves nothing of the fleet in it.
function signOut(reason) {
  fleet.stop();
  forgetToken();
  sessionStorage.setItem('reeve-signed-out', reason);
  location.reload();
}

function askForToken(reason) {
  show('sign-in');
  setText(byId('refusal'), reason);
  byId('token').select();
  byId('token').focus();
}

function begin() {
  fleet?.stop();
  api = new Api(keptToken());
  fleet = new Fleet(api, draw);
  byId('token').value = '';
  byId('sign-out').hidden = false;
  navigate();
  if (!document.hidden) fleet.follow();
}

async function signIn(token, onDevice) {
  const refusal = await keepToken(token.trim(), onDevice);
  if (refusal) askForToken(refusal);
  else begin();
}

function arrive() {
  const token = takeToken();
  if (token) signIn(token, false);
  else if (fleet) navigate();
  else if (keptToken()) begin();
  else askForToken(sessionStorage.getItem('reeve-signed-out') ?? '');
  sessionStorage.removeItem('reeve-signed-out');
}

byId('sign-in').addEventListener('submit', (event) => {
  event.preventDefault();
  signIn(byId('token').value, byId('remember').checked);
});
byId('sign-out').addEventListener('click', () => signOut(''));
addEventListener('hashchange', arrive);
addEventListener('keydown', (event) => {
  if (!fleet || event.target.matches('input, select')) return;
  if (event.key === 'Escape' && shownHost) location.hash = fleetAddress();
  if (event.key === '/' && !shownHost) {
    event.preventDefault();
    byId('search').focus();
  }
});
// A browser has six connections to a server, so tabs in the background give up their stream.
document.addEventListener('visibilitychange', () => {
  if (!fleet) return;
  if (document.hidden) {
    fleet.stop();
    document.title = `${shownHost ?? 'Fleet'} · Reeve`;
  } else {
    fleet.follow();
    drawHeader(fleet);
  }
});
arrive();

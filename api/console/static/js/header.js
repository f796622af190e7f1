// What is shown on every page: the site, the connection, the way to the other pages and the choice of theme.
import { clockTime, day } from './clock.js';
import { byId, counted, say, setText } from './dom.js';
import { fleetAddress } from './route.js';

const themes = ['auto', 'light', 'dark'];
const connections = { connecting: 'Connecting', live: 'Live', lost: 'Disconnected' };

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  setText(byId('theme'), `Theme: ${theme}`);
}

setTheme(localStorage.getItem('reeve-theme') ?? 'auto');
byId('theme').addEventListener('click', () => {
  const next = themes[(themes.indexOf(document.documentElement.dataset.theme) + 1) % themes.length];
  localStorage.setItem('reeve-theme', next);
  setTheme(next);
});

export function drawNavigation(page) {
  byId('navigation').hidden = false;
  for (const link of byId('navigation').children) link.ariaCurrent = link.dataset.page === page ? 'page' : null;
  // On the fleet's own page the view changes without a navigation, and the link clears it.
  byId('to-fleet').href = page === 'fleet' ? '#/' : fleetAddress();
}

export function drawHeader({ connection, error, asOf, site, nodes, rollouts, rolloutsError }) {
  document.body.dataset.connection = connection;
  setText(byId('connection'), connections[connection]);
  const age = asOf ? ` This is the fleet as of ${clockTime(asOf)}, ${day(asOf)}.` : '';
  say(byId('offline'), connection === 'lost' && `Disconnected: ${error}.${age} Trying again.`);
  say(byId('paused'), site?.paused && `The site was paused by ${site.pausedBy}, and no BMC is written to. To go on: reeve site resume`);
  say(byId('rollouts-unread'), connection === 'live' && rolloutsError && `The roll-outs may be out of date: ${rolloutsError}`);
  const halted = rollouts?.filter((rollout) => rollout.halted).length;
  say(byId('halted'), halted && `${halted} halted`);
  const alive = nodes.filter((node) => node.alive).length;
  const down = alive < nodes.length ? `, ${nodes.length - alive} down` : '';
  setText(byId('site'), site ? `${location.host} · ${counted(alive, 'node')}${down}` : '');
}

// What is shown on every page: the site, the connection and the choice of theme.
import { clockTime, day } from './clock.js';
import { byId, counted, say, setText } from './dom.js';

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

export function drawHeader({ connection, error, asOf, site, nodes }) {
  document.body.dataset.connection = connection;
  setText(byId('connection'), connections[connection]);
  const age = asOf ? ` This is the fleet as of ${clockTime(asOf)}, ${day(asOf)}.` : '';
  say(byId('offline'), connection === 'lost' && `Disconnected: ${error}.${age} Trying again.`);
  say(byId('paused'), site?.paused && `The site was paused by ${site.pausedBy}, and no BMC is written to. To go on: reeve site resume`);
  const alive = nodes.filter((node) => node.alive).length;
  const down = alive < nodes.length ? `, ${nodes.length - alive} down` : '';
  setText(byId('site'), site ? `${location.host} · ${counted(alive, 'node')}${down}` : '');
}

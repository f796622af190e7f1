// A look is how a host is drawn. Each has a shape and a word as well as a colour; see looks.css.
import { now } from './clock.js';
import { el } from './dom.js';

export const looks = new Map([
  ['failed', 'Failed'],
  ['problem', 'Problem'],
  ['provisioning', 'Provisioning'],
  ['updating', 'Updating'],
  ['rebooting', 'Rebooting'],
  ['releasing', 'Releasing'],
  ['in-use', 'In use'],
  ['ready', 'Ready'],
  ['maintenance', 'Maintenance'],
  ['registering', 'Registering'],
]);

export function lookOfState(state) {
  if (state === 'Failed') return 'failed';
  if (state === 'Ready') return 'ready';
  if (state === 'Assigned/Ready') return 'in-use';
  if (state === 'Assigned/Rebooting' || state === 'PowerCycling') return 'rebooting';
  if (state.startsWith('Assigned/')) return 'provisioning';
  if (state.startsWith('Releasing/')) return 'releasing';
  return state.includes('Reprovisioning/') ? 'updating' : 'registering';
}

// A whole host says whether it is overdue. A summary says when it will be, as no event tells of that.
const isOverdue = (host) => host.overdue ?? Date.parse(host.overdueAt) <= now();

export function lookOf(host) {
  const look = lookOfState(host.state);
  if (look === 'failed') return look;
  if (host.problem || isOverdue(host)) return 'problem';
  return host.maintenance && (look === 'ready' || look === 'in-use') ? 'maintenance' : look;
}

export const mark = (look) => el('i', { class: `mark ${look}`, 'aria-hidden': 'true' });

export const problemOf = (host) => [isOverdue(host) && `overdue in ${host.state}`, host.problem].filter(Boolean).join('; ');

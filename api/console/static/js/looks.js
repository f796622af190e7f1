// A look is how a host is drawn. Each has a shape and a word as well as a colour; see looks.css.
import { el } from './dom.js';

export const looks = new Map([
  ['failed', 'Failed'],
  ['problem', 'Problem'],
  ['locked', 'Locked'],
  ['provisioning', 'Provisioning'],
  ['updating', 'Updating'],
  ['rebooting', 'Rebooting'],
  ['rescue', 'Rescue'],
  ['releasing', 'Releasing'],
  ['in-use', 'In use'],
  ['ready', 'Ready'],
  ['maintenance', 'Maintenance'],
  ['registering', 'Registering'],
]);

const looksAtRest = new Map([['Failed', 'failed'], ['Ready', 'ready'], ['Assigned/Ready', 'in-use'], ['Assigned/Rescue', 'rescue']]);
const looksOfWorkflows = new Map([
  ['registration', 'registering'], ['provisioning', 'provisioning'], ['reboot', 'rebooting'], ['release', 'releasing'],
  ['rescue', 'rebooting'],
]);

// lookOfState takes a host or an event. Firmware updates, and any other work on the host itself, look alike.
export const lookOfState = ({ state, workflow }) => looksAtRest.get(state) ?? looksOfWorkflows.get(workflow) ?? 'updating';

export function lookOf(host) {
  const look = lookOfState(host);
  if (look === 'failed') return look;
  if (host.problem || host.overdue) return 'problem';
  if (host.lock) return 'locked';
  return host.maintenance && (look === 'ready' || look === 'in-use') ? 'maintenance' : look;
}

export const needsAttention = (host) => ['failed', 'problem'].includes(lookOf(host));

export const mark = (look) => el('i', { class: `mark ${look}`, 'aria-hidden': 'true' });

// The words that the fleet's page prints of a host. The filter searches the same ones.
import { joined } from './dom.js';
import { lookOf, lookOfState, looks } from './looks.js';
import { problemsOf } from './problems.js';

export const lockInWords = (lock) => `${lock.off ? 'held off' : 'locked'}: ${lock.reason}`;

// cardDetail is the line below the name on a card.
export const cardDetail = (host) =>
  joined(looks.get(lookOf(host)), host.phase, host.instanceName ?? (host.powerState !== 'Unknown' && host.powerState));

// describe is the line below the map, and what a screen reader says of a cell.
export function describe(host) {
  const doing = [looks.get(lookOf(host)), looks.get(lookOfState(host)), host.maintenance && looks.get('maintenance'),
    host.lock && looks.get('locked'), host.state];
  return joined(host.name, ...new Set(doing), host.phase, `power ${host.powerState}`, `pool ${host.pool}`,
    ['free', 'blocked'].includes(host.availability) && host.availability, host.tenant && `${host.tenant}/${host.instanceName}`,
    host.lock && lockInWords(host.lock), ...problemsOf(host).map((problem) => problem.message));
}

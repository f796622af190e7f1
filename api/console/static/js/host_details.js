// A host's state and registration, and its instance.
import { ticking } from './clock.js';
import { byId, definitions, el, fill, joined } from './dom.js';
import { filterLink, rolloutLink } from './links.js';
import { lookOf, looks, mark } from './looks.js';

const machine = ({ vendor, model, serial }) => joined([vendor, model].join(' ').trim(), serial);

const update = ({ kind, versions, baseline }) => [
  `${kind}: ${Object.entries(versions ?? {}).map((pair) => pair.join(' ')).join(', ')}`, baseline && [', by ', rolloutLink(baseline)]].flat();

const label = ([key, value]) => [el('span', { class: 'tag' }, `${key}=${value}`), ' '];

function drawState(host) {
  const look = lookOf(host);
  const fact = (title, ...value) => el('div', {}, el('span', { class: 'muted' }, title), el('b', {}, ...value));
  fill(byId('host-state'), [
    fact(host.state === looks.get(look) ? 'State' : looks.get(look), mark(look), host.state),
    fact('For', ticking(host.stateSince)),
    fact('Power', joined(host.powerState, host.desiredPowerState && `desired ${host.desiredPowerState}`)),
    fact('Power token', host.powerToken.holder),
  ]);
}

const instanceFacts = (instance) => [
  ['Instance', joined(`${instance.tenant}/${instance.name}`, instance.status, instance.evidence && `evidence ${instance.evidence}`)],
  ['Instance id', el('code', {}, instance.id)],
  ['Image', instance.image],
  ['Attempt', instance.attempt && joined(String(instance.attempt),
    `served ${instance.customPxeServeCount} of ${instance.customPxeServeLimit}`, `completion ${instance.completion}`)],
];

export function drawDetails(host, instance) {
  drawState(host);
  fill(byId('facts'), definitions([
    ...(instance ? instanceFacts(instance) : []),
    ['Pool', filterLink(`pool ${host.pool}`, host.pool)],
    ['Availability', host.availability],
    ['Maintenance', host.maintenance && (host.maintenanceReason || 'on')],
    ['Boot progress', host.bootProgress],
    ['Boot override', host.bootOverride && (host.bootOverride.once ? 'for one boot' : 'for every boot')],
    ['Update', host.update && update(host.update)],
    ...host.pendingUpdates.map((pending) => ['Pending update', update(pending)]),
    ['Disks', host.dataOwner ? `hold data of tenant ${host.dataOwner}` : "hold no tenant's data"],
    ['Machine', machine(host.system)],
    ['MACs', host.macs.length > 0 && el('code', {}, host.macs.join(' '))],
    ['BMC', host.bmc.address],
    ['Serial console', host.bmc.console],
    ...host.dpus.map((dpu) => ['DPU', joined(dpu.name, dpu.bmc.address, machine(dpu.system))]),
    ['Node', host.node],
    ['Labels', Object.entries(host.labels ?? {}).flatMap(label)],
  ]));
}

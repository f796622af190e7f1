// What a host holds. A fact that is not known is left out, and never shown as zero.
import { ticking } from './clock.js';
import { byId, counted, definitions, fill, joined, number, say, setText } from './dom.js';

const known = (fact) => fact !== null && fact !== undefined;

const gib = (size) => known(size) && `${number(Math.round(size))} GiB`;

const processors = ({ cpus, cores, cpuModel, arch }) =>
  joined(known(cpus) && (cpuModel ? `${cpus} × ${cpuModel}` : counted(cpus, 'CPU')), known(cores) && counted(cores, 'core'), arch);

const graphics = ({ gpus, gpuModel }) => gpus > 0 && (gpuModel ? `${gpus} × ${gpuModel}` : counted(gpus, 'GPU'));

// kindInWords takes one row of the capacity.
export const kindInWords = (kind) => joined(graphics(kind), processors(kind), known(kind.memoryGiB) && `${gib(kind.memoryGiB)} of memory`,
  known(kind.disks) && counted(kind.disks, 'disk') + (known(kind.diskGiB) ? ` with ${gib(kind.diskGiB)}` : '')) || 'hardware not known yet';

const switchPort = (port) => port && `to ${joined(port.name ?? port.chassisId, port.port, port.vlan && `VLAN ${port.vlan}`)}`;

// Each list of parts has its field, and the name and the words of one part.
const lists = [
  ['gpuDevices', (gpu) => [gpu.id, joined(gpu.model, gpu.memoryMiB && gib(gpu.memoryMiB / 1024), gpu.serial)]],
  ['disks', (disk) => [disk.name, joined(disk.bytes && gib(disk.bytes / 2 ** 30), disk.media, disk.model, disk.serial)]],
  ['nics', (nic) => [nic.name, joined(nic.mac, nic.speedMbps && `${number(nic.speedMbps / 1000)} Gb/s`, nic.model, switchPort(nic.switch))]],
  ['firmware', (component) => [component.id, component.version]],
];

// sourcesOf says when each source last gave a fact.
function sourcesOf(hardware) {
  const newestLast = Object.values(hardware.sources ?? {}).sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  return [...new Map(newestLast.map(({ source, at }) => [source, at]))].map(([source, at]) =>
    [source === 'bmc' ? 'From the BMC' : 'From the agent', [ticking(at), ' ago']]);
}

// drawHardware hides the panel when it is given nothing.
export function drawHardware(hardware) {
  byId('hardware').hidden = !hardware;
  if (!hardware) return;
  const facts = definitions([
    ['Processors', processors(hardware)],
    ['Memory', gib(hardware.memoryGiB)],
    ['GPUs', graphics(hardware) || (known(hardware.gpus) && 'none')],
    ['Disk space', gib(hardware.diskGiB)],
    ['Health', hardware.health],
    ...sourcesOf(hardware),
    ...hardware.unread.map((why) => ['Not read', why]),
  ]);
  fill(byId('hardware-facts'), facts);
  say(byId('hardware-note'), hardware.reading ? 'The BMC is being read.' : !facts.length && 'Nothing is known yet.');
  for (const [field, words] of lists) {
    const parts = hardware[field] ?? [];
    const details = byId(`hardware-${field}`);
    details.hidden = !parts.length;
    setText(details.querySelector('.count'), number(parts.length));
    fill(details.querySelector('dl'), definitions(parts.map(words).map(([name, text]) => [name, text || 'nothing more is known'])));
  }
}

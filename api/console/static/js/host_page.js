// One host's page. This file reads it, and others draw its parts.
import { inWords } from './api.js';
import { byId, say, setText } from './dom.js';
import { drawExplanation } from './explanation.js';
import { drawHardware } from './hardware.js';
import { drawDetails } from './host_details.js';
import { Reader, outcome } from './reader.js';
import { fleetAddress } from './route.js';
import { clearTimeline, drawTimeline } from './timeline.js';

const fewEvents = 100;
const mostEvents = 2000;

let page = null;

byId('older').addEventListener('click', () => {
  page.limit = Math.min(4 * page.limit, mostEvents);
  page.reader.refresh();
});

export function open({ api }, name) {
  page = { name, limit: fewEvents, inProgress: false };
  byId('back').href = fleetAddress();
  setText(byId('host-name'), name);
  say(byId('host-error'), '');
  hideHost(true);
  clearTimeline();
  byId('older').hidden = true;
  page.reader = new Reader(() => read(api, page), show);
  byId('host-name').focus();
}

export function close() {
  page.reader.stop();
}

// No event tells of a rising percent, so a host that has one is read at every turn.
export function draw(fleet, change) {
  if (fleet.connection === 'live' && (change.site || change.affects(page.name) || page.inProgress)) page.reader.refresh();
}

function hideHost(hidden) {
  byId('host-about').hidden = byId('host-state').hidden = hidden;
  if (hidden) for (const id of ['host-state', 'explanation', 'facts']) byId(id).replaceChildren();
}

// The explanation needs the host's node, and the rest only the database, so each is shown if it can be had.
async function read(api, { name, limit }) {
  const path = `hosts/${name}`;
  const [host, explanation, hardware, events] = await Promise.all([
    api.get(path), api.get(`${path}/explain`), api.get(`${path}/hardware`), api.get(`${path}/events`, { order: 'newest', limit }),
  ].map(outcome));
  // The instance may have ended in between.
  const instance = host.value?.instanceId && (await outcome(api.get(`instances/${host.value.instanceId}`))).value;
  return { host, explanation, hardware, events, instance };
}

function show({ host, explanation, hardware, events, instance }) {
  const gone = host.error?.status === 404;
  const error = [host, explanation, hardware, events].find((part) => part.error)?.error;
  if (gone) say(byId('host-error'), events.value ? 'This host has been removed. Its timeline is all that is left.' : 'There is no such host.');
  else say(byId('host-error'), error && inWords(error));
  if (gone || host.value) hideHost(gone);
  page.inProgress = Boolean(host.value?.progress);
  if (host.value) {
    drawDetails(host.value, instance);
    drawExplanation(host.value, explanation.value);
    drawHardware(hardware.value);
  }
  if (events.value) {
    drawTimeline(events.value.items);
    byId('older').hidden = !events.value.next || page.limit === mostEvents;
  }
}

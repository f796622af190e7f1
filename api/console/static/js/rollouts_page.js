// The firmware roll-outs, and the stages and hosts of one of them.
import { inWords } from './api.js';
import { byId, commandLine, counted, definitions, el, fill, joined, naturally, number, say, setText } from './dom.js';
import { filterLink, hostLink } from './links.js';
import { mark } from './looks.js';
import { Reader, outcome } from './reader.js';
import { phaseMark, progressBar, progressInWords, rolloutEntry, stageTitle, verdictNamed } from './rollout_progress.js';

export const title = 'Roll-outs';

const phasesByUrgency = ['halted', 'rolling', 'paused', 'waiting', 'complete'];
const fewHosts = 20;

// asked is the name in the address. Without one, the most urgent roll-out is shown.
let asked;
let shown = null;
let listed = null;

byId('rollout-more').addEventListener('click', () => {
  const firstNew = shown.limit;
  shown.limit *= 8;
  drawHosts(shown.baseline);
  byId('rollout-hosts').children[firstNew]?.querySelector('a').focus();
});

export function open(fleet, name) {
  asked = name;
  byId('rollout').hidden = true;
  say(byId('rollout-error'), '');
  draw(fleet);
  byId('rollouts-title').focus({ preventScroll: true });
}

export function close() {
  shown?.reader.stop();
  shown = listed = null;
}

export function draw(fleet) {
  const rollouts = (fleet.rollouts ?? []).toSorted((a, b) =>
    phasesByUrgency.indexOf(a.phase) - phasesByUrgency.indexOf(b.phase) || naturally(a.name, b.name));
  const name = asked ?? (rollouts.find((rollout) => rollout.name === shown?.name) ?? rollouts[0])?.name;
  const none = fleet.rollouts ? 'There is no firmware baseline. Set one with: reeve firmware set --help' : 'Loading…';
  fill(byId('rollout-list'), rollouts.length ? rollouts.map((rollout) => {
    const entry = rolloutEntry(rollout);
    entry.classList.toggle('chosen', rollout.name === name);
    return entry;
  }) : [el('li', { class: 'muted' }, none)]);
  if (name !== shown?.name) {
    close();
    byId('rollout').hidden = true;
    if (name) shown = { name, limit: fewHosts, reader: new Reader(() => outcome(fleet.api.get(`firmware-baselines/${name}`)), drawRollout) };
  } else if (listed !== fleet.rollouts) {
    shown?.reader.refresh();
  }
  listed = fleet.rollouts;
}

function drawRollout({ value: baseline, error }) {
  say(byId('rollout-error'), error && inWords(error));
  if (baseline || error.status === 404) byId('rollout').hidden = !baseline;
  if (!baseline) return;
  const justChosen = asked && !shown.baseline;
  shown.baseline = baseline;
  setText(byId('rollout-name'), baseline.name);
  fill(byId('rollout-state'), [
    el('p', { class: 'summary' }, phaseMark(baseline.phase), phaseInWords(baseline)),
    (baseline.halted || baseline.paused) && el('p', {}, commandLine(`reeve firmware resume ${baseline.name}`)),
    progressBar(baseline.progress), el('p', { class: 'muted' }, progressInWords(baseline.progress))]);
  fill(byId('rollout-facts'), definitions(factsOf(baseline)));
  drawStages(baseline);
  drawHosts(baseline);
  // The list may be long, and on a small screen it comes first.
  if (justChosen) {
    byId('rollout-name').focus({ preventScroll: true });
    byId('rollout-name').parentElement.scrollIntoView({ block: 'nearest' });
  }
}

function phaseInWords({ phase, failures, canariesLeft }) {
  switch (phase) {
    case 'halted': return `Halted after ${counted(failures, 'failure')}. Mend the cause, recover the failed hosts, and resume it.`;
    case 'paused': return 'Paused. No further host is sent the image until it is resumed.';
    case 'rolling': return canariesLeft ? 'Rolling. The canaries must boot with the image before any other host gets it.' : 'Rolling.';
    case 'waiting': return 'Waiting. The hosts that are left need a tenant or an operator.';
    default: return 'Complete.';
  }
}

const pairs = (object) => Object.entries(object ?? {}).map(([key, value]) => `${key}=${value}`);

const factsOf = (baseline) => [
  ['Firmware', `${baseline.kind}: ${pairs(baseline.versions).join(', ')}`],
  ['Image', baseline.imageUri],
  ['Hosts', pairs(baseline.selector).length ? filterLink(pairs(baseline.selector).join(' '), pairs(baseline.selector).join(', ')) : 'all'],
  ['Pace', `${number(baseline.maxConcurrent)} at a time, halting after ${counted(baseline.maxFailures, 'failure')}`],
  ['Canaries', baseline.canary && `${baseline.canary - baseline.canariesLeft} of ${baseline.canary} done`],
];

function drawStages({ stages = [], stageBy, stage: current, selector, progress }) {
  const unlisted = progress.selected - stages.reduce((sum, stage) => sum + stage.progress.selected, 0);
  byId('rollout-stages').hidden = !stages.length;
  setText(byId('stage-count'), joined(number(stages.length), unlisted > 0 && `${counted(unlisted, 'host')} in stages that are not listed`));
  fill(byId('stage-list'), stages.map((stage) => {
    const name = stageTitle(stageBy, stage.value);
    const isCurrent = stage.value === current;
    return el('li', isCurrent ? { 'aria-current': 'step' } : {},
      el('div', {}, filterLink([...pairs(selector), name].join(' '), name), isCurrent && [' ', el('span', { class: 'tag' }, 'current')]),
      progressBar(stage.progress), el('p', { class: 'muted' }, progressInWords(stage.progress)));
  }));
}

function drawHosts({ hosts, progress }) {
  const left = progress.selected - progress.upToDate;
  byId('rollout-left').hidden = !hosts.length;
  setText(byId('rollout-left-count'), left > hosts.length ? `${number(hosts.length)} of ${number(left)}` : number(left));
  byId('rollout-more').hidden = hosts.length <= shown.limit;
  fill(byId('rollout-hosts'), hosts.slice(0, shown.limit).map(({ name, verdict, message }) => {
    const { words, look } = verdictNamed(verdict);
    return el('li', {}, el('div', { class: 'line named' }, mark(look), hostLink(name), el('span', { class: 'muted end' }, words)),
      message && el('p', { class: 'indented muted' }, message));
  }));
}

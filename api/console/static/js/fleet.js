// Fleet is the console's copy of the site. Events say that something has changed, and the changed
// hosts are then read again, so the console repeats none of the server's rules.
import { RequestError, inWords } from './api.js';
import { now, pause } from './clock.js';
import { outcome } from './reader.js';

const catchUpInterval = 500;
// A quiet fleet is read this often too, so that a frozen node or database is noticed after longestSilence.
const quietInterval = 2000;
const longestSilence = 5000;
const siteInterval = 5000;
// The roll-outs of a large fleet are costly to count, so reading them takes at most this share of the time.
const rolloutsShare = 0.05;
const longestRolloutsInterval = 30_000;
// A few facts change without an event.
const rereadInterval = 120_000;
const longestRetry = 10_000;
const keptActivity = 8;
const noteworthy = ['instance-created', 'instance-ready', 'instance-ended', 'failed', 'failure-reported', 'recovered',
  'problem', 'problem-cleared', 'power-drift', 'update-finished', 'update-failed', 'disks-clean', 'host-registered',
  'host-removed', 'host-locked', 'host-unlocked', 'baseline-halted', 'site-upgraded', 'clock-stepped', 'database-rewound'];

// A change says what may be different: affects tests a host's name, and site is set when the site was read again.
const noChange = { affects: () => false, site: false };

export class Fleet {
  hosts = new Map();
  // activity has the newest event first.
  activity = [];
  unknown = [];
  nodes = [];
  // rollouts is null until they have been read. rolloutsError says why the last reading failed.
  rollouts = null;
  rolloutsError = '';
  site = null;
  // connection is connecting, live, lost or refused. Error says why, and asOf when the copy was last true.
  connection = 'connecting';
  error = '';
  asOf = 0;

  #changed;
  #following = new AbortController();

  constructor(api, changed) {
    this.api = api;
    this.#changed = changed;
  }

  stop() {
    this.#following.abort();
  }

  async follow() {
    this.stop();
    const { signal } = (this.#following = new AbortController());
    this.connection = 'connecting';
    this.#watchForSilence(signal);
    for (let delay = 500; !signal.aborted; delay = Math.min(2 * delay, longestRetry)) {
      const attempt = new AbortController();
      const before = this.asOf;
      const error = await this.#connect(AbortSignal.any([signal, attempt.signal])).catch((failure) => failure);
      attempt.abort();
      if (signal.aborted) return;
      if (this.asOf !== before) delay = 500;
      this.#lose(error);
      await pause(delay * (1 + Math.random()));
    }
  }

  #lose(error) {
    this.connection = error instanceof RequestError && [401, 403].includes(error.status) ? 'refused' : 'lost';
    this.error = inWords(error);
    this.#changed(noChange);
  }

  // The requests go on meanwhile, so a node that is only slow is live again with its next answer.
  async #watchForSilence(signal) {
    const began = performance.now();
    for (; !signal.aborted; await pause(catchUpInterval)) {
      const silence = performance.now() - Math.max(began, this.api.answeredAt);
      if (silence > longestSilence && ['connecting', 'live'].includes(this.connection)) this.#lose(null);
    }
  }

  #caughtUp(change) {
    this.connection = 'live';
    this.asOf = now();
    this.#markOverdue();
    this.#changed(change);
  }

  // A summary says when its host will be overdue, as no event tells of that. A paused site holds its hosts on purpose.
  #markOverdue() {
    for (const [name, host] of this.hosts) {
      const overdue = !this.site.paused && Date.parse(host.overdueAt) <= this.asOf;
      if (overdue !== Boolean(host.overdue)) this.hosts.set(name, { ...host, overdue });
    }
  }

  async #connect(signal) {
    this.#followRollouts(signal);
    const [{ items, position }, recent] = await Promise.all([
      this.api.list('host-summaries'), this.#readActivity(), this.#readSite()]);
    const events = await this.api.events(position, signal);
    signal.throwIfAborted();
    this.hosts = new Map(items.map((host) => [host.name, host]));
    this.activity = recent;
    this.#caughtUp({ affects: () => true, site: true });
    const news = { position, events: [] };
    await Promise.race([this.#listen(events, news), this.#keepUp(news, signal)]);
  }

  async #listen(events, news) {
    for await (const event of events) news.events.push(event);
  }

  async #keepUp(news, signal) {
    const readAt = { changes: performance.now(), site: performance.now(), all: performance.now() };
    const isDue = (part, interval) => performance.now() - readAt[part] > interval;
    for (;;) {
      await pause(catchUpInterval);
      signal.throwIfAborted();
      const events = news.events.splice(0);
      if (!events.length && !isDue('changes', quietInterval)) continue;
      const [site, all] = [isDue('site', siteInterval), isDue('all', rereadInterval)];
      const [{ items }] = await Promise.all([
        this.api.list('host-summaries', all ? {} : { changedAfter: news.position }), site && this.#readSite()]);
      signal.throwIfAborted();
      readAt.changes = performance.now();
      if (site) readAt.site = readAt.changes;
      if (all) readAt.all = readAt.changes;
      this.#takeIn(events, items);
      news.position = Math.max(news.position, events.at(-1)?.id ?? 0);
      this.#caughtUp({ affects: (name) => events.some((event) => event.host === name), site });
    }
  }

  #takeIn(events, changedHosts) {
    for (const event of events) if (event.kind === 'host-removed') this.hosts.delete(event.host);
    for (const host of changedHosts) this.hosts.set(host.name, host);
    const known = new Set(this.activity.map((event) => event.id));
    const news = events.filter((event) => noteworthy.includes(event.kind) && !known.has(event.id));
    this.activity = [...news, ...this.activity].sort((a, b) => b.id - a.id).slice(0, keptActivity);
  }

  async #readActivity() {
    const query = [...noteworthy.map((kind) => ['kind', kind]), ['limit', keptActivity]];
    return (await this.api.get('recent-events', query)).items;
  }

  async #readSite() {
    const [site, nodes, unknown] = await Promise.all([
      this.api.get('site'), this.api.list('nodes'), this.api.list('unknown-machines')]);
    [this.site, this.nodes, this.unknown] = [site, nodes.items, unknown.items];
  }

  // The roll-outs are read apart from the rest, which a slow count would otherwise hold up until the page says Disconnected.
  async #followRollouts(signal) {
    while (!signal.aborted) {
      const began = performance.now();
      const { value, error } = await outcome(this.api.list('firmware-baselines'));
      const took = performance.now() - began;
      if (signal.aborted) return;
      this.rollouts = value?.items ?? this.rollouts;
      this.rolloutsError = error ? inWords(error) : '';
      await pause(Math.min(Math.max(siteInterval, took / rolloutsShare), longestRolloutsInterval));
    }
  }
}

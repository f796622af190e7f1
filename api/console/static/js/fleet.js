// Fleet is the console's copy of the site. Events say that something has changed, and the changed
// hosts are then read again, so the console repeats none of the server's rules.
import { RequestError, inWords } from './api.js';
import { now, pause } from './clock.js';

const catchUpInterval = 500;
const siteInterval = 5000;
// A few facts change without an event.
const rereadInterval = 120_000;
const longestRetry = 10_000;
// How many earlier events are asked for, so that the activity list does not start empty.
const lookBack = 200;
const keptActivity = 8;
const noteworthy = new Set(['instance-created', 'instance-ready', 'instance-ended', 'failed', 'failure-reported', 'recovered',
  'problem', 'problem-cleared', 'power-drift', 'update-finished', 'disks-clean', 'host-registered', 'host-removed']);

export class Fleet {
  hosts = new Map();
  activity = [];
  unknown = [];
  nodes = [];
  site = null;
  // connection is connecting, live, lost or refused. Error says why, and asOf when the copy was last true.
  connection = 'connecting';
  error = '';
  asOf = 0;

  #api;
  #changed;
  #following = new AbortController();

  // changed is called after each change, with a test of whether a host may be affected.
  constructor(api, changed) {
    this.#api = api;
    this.#changed = changed;
  }

  stop() {
    this.#following.abort();
  }

  async follow() {
    this.stop();
    const { signal } = (this.#following = new AbortController());
    this.connection = 'connecting';
    for (let delay = 500; !signal.aborted; delay = Math.min(2 * delay, longestRetry)) {
      const attempt = new AbortController();
      const error = await this.#connect(AbortSignal.any([signal, attempt.signal])).catch((failure) => failure);
      attempt.abort();
      if (signal.aborted) return;
      if (this.connection === 'live') delay = 500;
      this.connection = error instanceof RequestError && [401, 403].includes(error.status) ? 'refused' : 'lost';
      this.error = inWords(error);
      this.#changed(() => false);
      await pause(delay * (1 + Math.random()));
    }
  }

  async #connect(signal) {
    const [{ items, position }] = await Promise.all([this.#api.list('host-summaries'), this.#readSite()]);
    // The earlier events may be past their retention.
    const events = await this.#api.events(Math.max(0, position - lookBack), signal).catch(() => this.#api.events(position, signal));
    signal.throwIfAborted();
    this.hosts = new Map(items.map((host) => [host.name, host]));
    this.activity = [];
    this.connection = 'live';
    this.asOf = now();
    this.#changed(() => true);
    const news = { position, events: [] };
    await Promise.race([this.#listen(events, news), this.#keepUp(news, signal)]);
  }

  async #listen(events, news) {
    for await (const event of events) news.events.push(event);
  }

  async #keepUp(news, signal) {
    let siteRead = Date.now();
    let allRead = Date.now();
    for (;;) {
      await pause(catchUpInterval);
      signal.throwIfAborted();
      const events = news.events.splice(0);
      const siteDue = Date.now() - siteRead > siteInterval;
      const allDue = Date.now() - allRead > rereadInterval;
      if (!events.length && !siteDue) continue;
      const [{ items }] = await Promise.all([
        this.#api.list('host-summaries', allDue ? {} : { changedAfter: news.position }), siteDue && this.#readSite()]);
      signal.throwIfAborted();
      if (siteDue) siteRead = Date.now();
      if (allDue) allRead = Date.now();
      const removed = events.filter((event) => event.kind === 'host-removed' && event.id > news.position).map((event) => event.host);
      for (const name of removed) this.hosts.delete(name);
      for (const host of items) this.hosts.set(host.name, host);
      news.position = Math.max(news.position, events.at(-1)?.id ?? 0);
      this.activity = [...this.activity, ...events.filter((event) => noteworthy.has(event.kind))].slice(-keptActivity);
      this.asOf = now();
      this.#changed((name) => siteDue || events.some((event) => event.host === name));
    }
  }

  async #readSite() {
    const [site, nodes, unknown] = await Promise.all([this.#api.get('site'), this.#api.list('nodes'), this.#api.list('unknown-machines')]);
    [this.site, this.nodes, this.unknown] = [site, nodes.items, unknown.items];
  }
}

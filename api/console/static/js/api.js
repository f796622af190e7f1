// The console only ever sends GET, and its token only ever in a header.
import { setByServer } from './clock.js';

const base = new URL('../api/v1/', location.href);
const patience = 30_000;
const pageSize = 5000;
// The server sends something every 15 seconds.
const longestSilence = 35_000;

export class RequestError extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export class Api {
  // answeredAt is when the server last answered, by performance.now.
  answeredAt = 0;
  #token;

  constructor(token) {
    this.#token = token;
  }

  async #open(path, query, signal, headers = {}) {
    const url = new URL(path, base);
    url.search = new URLSearchParams(query);
    const response = await fetch(url, { signal, cache: 'no-store', headers: { ...headers, Authorization: `Bearer ${this.#token}` } });
    this.answeredAt = performance.now();
    setByServer(response.headers.get('Date'));
    if (response.ok) return response;
    const problem = await response.json().catch(() => ({}));
    throw new RequestError(response.status, problem.detail ?? `the server answered ${response.status}`);
  }

  async get(path, query = {}) {
    return (await this.#open(path, query, AbortSignal.timeout(patience))).json();
  }

  // list reads all pages. The position is the first page's, which every later page reflects too.
  async list(path, query = {}) {
    let page = await this.get(path, { ...query, limit: pageSize });
    const { items, position } = page;
    while (page.next) {
      page = await this.get(path, { ...query, limit: pageSize, cursor: page.next });
      items.push(...page.items);
    }
    return { items, position };
  }

  // events opens the stream, and gives its events until it breaks. EventSource cannot send a token.
  async events(after, signal) {
    const silence = new AbortController();
    const watch = () => setTimeout(() => silence.abort(), longestSilence);
    let timer = watch();
    const response = await this.#open('events', {}, AbortSignal.any([signal, silence.signal]), { 'Last-Event-ID': after });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    return (async function* () {
      for (let rest = ''; ;) {
        const { value, done } = await reader.read();
        if (done) return;
        clearTimeout(timer);
        timer = watch();
        const lines = (rest + value).split('\n');
        rest = lines.pop();
        for (const line of lines) if (line.startsWith('data: ')) yield JSON.parse(line.slice('data: '.length));
      }
    })();
  }
}

export const inWords = (error) => (error instanceof RequestError ? error.message : 'Reeve does not answer');

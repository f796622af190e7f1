// Reader reads what one page shows, again and again, and never twice at once.
export class Reader {
  #read;
  #show;
  #reading = false;
  #stale = false;
  #stopped = false;

  // read must not throw. Show gets its result.
  constructor(read, show) {
    this.#read = read;
    this.#show = show;
    this.refresh();
  }

  // stop drops a late answer, which would land on another host's page.
  stop() {
    this.#stopped = true;
  }

  // Calls during a reading add up to one more.
  async refresh() {
    this.#stale = true;
    if (this.#reading) return;
    this.#reading = true;
    try {
      while (this.#stale && !this.#stopped) {
        this.#stale = false;
        const result = await this.#read();
        if (!this.#stopped) this.#show(result);
      }
    } finally {
      this.#reading = false;
    }
  }
}

// outcome turns a request into its value or its error.
export const outcome = (request) => request.then((value) => ({ value }), (error) => ({ error }));

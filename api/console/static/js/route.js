// The address holds the page and the filters, so that a view can be bookmarked: #/?show=failed, #/hosts/NAME.

export const hostAddress = (name) => `#/hosts/${encodeURIComponent(name)}`;

// routedHost is the name of the host whose page is asked for, if any. Names need no decoding.
export const routedHost = () => location.hash.match(/^#\/hosts\/(\w[^/?]*)$/)?.[1];

export function routedFilter() {
  const query = new URLSearchParams(location.hash.match(/^#\/\?(.*)/)?.[1]);
  return { text: query.get('q') ?? '', show: new Set(query.getAll('show')), group: query.get('group') ?? '' };
}

export function filterAddress({ text, show, group }) {
  const pairs = [['q', text], ...[...show].map((look) => ['show', look]), ['group', group]].filter(([, value]) => value);
  return pairs.length ? `#/?${new URLSearchParams(pairs)}` : '#/';
}

// takeToken removes a token from the address. A fragment is never sent to a server.
export function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get('token');
  if (token) history.replaceState(null, '', '#/');
  return token;
}

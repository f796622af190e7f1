// The address holds the page and the filters, so that a view can be bookmarked: #/?show=failed, #/hosts/NAME.

export const hostAddress = (name) => `#/hosts/${encodeURIComponent(name)}`;

export const rolloutAddress = (name) => `#/rollouts/${encodeURIComponent(name)}`;

// fragment splits the address into a path and its parameters. It takes a link as people put one together, with
// any of ?, & and # before a parameter, and with the path anywhere or missing.
function fragment() {
  const parts = location.hash.split(/[?&#]/);
  const parameters = parts.filter((part) => part.includes('=')).map((part) => part.replace(/^\//, ''));
  return { path: parts.find((part) => /^\/[^=]*$/.test(part)) ?? '/', query: new URLSearchParams(parameters.join('&')) };
}

// routedPage gives the page that is asked for, and the name of its host or roll-out. Names need no decoding.
export function routedPage() {
  const [, section, name] = fragment().path.match(/^\/(\w+)(?:\/(\w[\w.-]*))?\/?$/) ?? [];
  if (section === 'hosts' && name) return { page: 'host', name };
  return { page: ['pools', 'rollouts'].includes(section) ? section : 'fleet', name };
}

export function routedFilter() {
  const { query } = fragment();
  return { text: query.get('q') ?? '', show: new Set(query.getAll('show')), group: query.get('group') ?? '' };
}

export function filterAddress({ text = '', show = [], group = '' }) {
  const pairs = [['q', text], ...[...show].map((look) => ['show', look]), ['group', group]];
  const query = new URLSearchParams(pairs.filter(([, value]) => value));
  return query.size ? `#/?${query}` : '#/';
}

// The tab remembers its view of the fleet, so that the way back to it outlasts a reload of another page.
const viewKey = 'reeve-view';

export const fleetAddress = () => sessionStorage.getItem(viewKey) ?? '#/';

export const rememberView = (filter) => sessionStorage.setItem(viewKey, filterAddress(filter));

// takeToken removes a token from the address, and leaves the rest. Sent says that it stood before the #, in the part
// that a browser sends to the server.
export function takeToken() {
  const { path, query } = fragment();
  const url = new URL(location);
  const sent = url.searchParams.has('token');
  if (!sent && !query.has('token')) return {};
  // A token has no spaces, so each was a plus sign.
  const token = query.get('token')?.replaceAll(' ', '+');
  query.delete('token');
  url.searchParams.delete('token');
  url.hash = query.size ? `${path}?${query}` : path;
  history.replaceState(null, '', url);
  return { token, sent };
}

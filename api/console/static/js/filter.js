// Which hosts the map shows, and in what groups and order.

const byName = new Intl.Collator('en', { numeric: true }).compare;

// matcher gives a test for hosts that have every word of a text. KEY=VALUE must be a whole label.
export function matcher(text) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return () => true;
  return (host) => {
    const labels = Object.entries(host.labels ?? {}).map(([key, value]) => `${key}=${value}`.toLowerCase());
    const all = [host.name, host.state, host.tenant, host.instanceName, host.problem, ...labels].join('\n').toLowerCase();
    return words.every((word) => (word.includes('=') ? labels.includes(word) : all.includes(word)));
  };
}

// groupings lists what the hosts can be grouped by, as values and their titles.
export function groupings(hosts) {
  const keys = new Set();
  for (const host of hosts) for (const key of Object.keys(host.labels ?? {})) keys.add(key);
  return [['', 'nothing'], ['state', 'state'], ['tenant', 'tenant'], ['powerState', 'power'],
    ...[...keys].sort(byName).map((key) => [`label.${key}`, `label ${key}`])];
}

function groupOf(host, group) {
  if (!group.startsWith('label.')) return String(host[group] ?? '');
  const key = group.slice('label.'.length);
  return Object.hasOwn(host.labels ?? {}, key) ? host.labels[key] : '';
}

// grouped keeps hosts in the order of their names, so that each stays in its place on the map.
export function grouped(hosts, group) {
  const groups = Map.groupBy(hosts.toSorted((a, b) => byName(a.name, b.name)), (host) => groupOf(host, group));
  return [...groups].sort(([a], [b]) => !a - !b || byName(a, b))
    .map(([value, members]) => ({ title: group && (value || 'None'), members }));
}

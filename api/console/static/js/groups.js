// In what groups and order the map shows its hosts.
import { naturally } from './dom.js';

const fields = new Map([['state', 'state'], ['pool', 'pool'], ['tenant', 'tenant'], ['powerState', 'power']]);
const labelPrefix = 'label.';

const labelKey = (group) => group.startsWith(labelPrefix) && group.slice(labelPrefix.length);

// groupings lists what the hosts can be grouped by, as values and their titles. The chosen one is always among them.
export function groupings(hosts, chosen) {
  const keys = new Set([labelKey(chosen)].filter(Boolean));
  for (const host of hosts) for (const key of Object.keys(host.labels ?? {})) keys.add(key);
  return [['', 'nothing'], ...fields, ...[...keys].sort(naturally).map((key) => [labelPrefix + key, `label ${key}`])];
}

export const knownGrouping = (group) => (fields.has(group) || labelKey(group) ? group : '');

// valueOf is null for a host that has none, which no label's value can be mistaken for.
function valueOf(host, group) {
  const key = labelKey(group);
  if (!key) return host[group] ?? null;
  return Object.hasOwn(host.labels ?? {}, key) ? host.labels[key] : null;
}

export const labelTitle = (key, value) => (value === null ? `no ${key} label` : `${key}=${value}`);

// titleOf gives words that the filter takes.
function titleOf(value, group) {
  const key = labelKey(group);
  if (key) return labelTitle(key, value);
  return value ?? (group && `no ${group}`);
}

// grouped keeps hosts in the order of their names, so that each stays in its place on the map.
export function grouped(hosts, group) {
  const groups = Map.groupBy(hosts.toSorted((a, b) => naturally(a.name, b.name)), (host) => valueOf(host, group));
  return [...groups].sort(([a], [b]) => (a === null) - (b === null) || naturally(a, b))
    .map(([value, members]) => ({ value, title: titleOf(value, group), members }));
}

// What is wrong with a host, taken apart into problems that each have a code and a time of their own.
import { ticking } from './clock.js';
import { el } from './dom.js';

// withoutConditions is the rest of a host's problem, whose parts the server has joined with semicolons.
export function withoutConditions(problem, conditions) {
  const rest = conditions.reduce((text, { message }) => text.replace(`; ${message}; `, '; '), `; ${problem}; `);
  return rest.slice('; '.length, -'; '.length);
}

const problemKinds = new Set(['failed', 'problem', 'command-failed', 'failure-reported', 'power-drift', 'serve-void', 'update-failed',
  'password-not-changed', 'baseline-halted', 'clock-stepped', 'database-rewound']);

export const tellsOfProblem = (event) => problemKinds.has(event.kind);

export const newestFirst = (a, b) => Date.parse(b.since) - Date.parse(a.since);

// problemsOf takes a summary. A failure comes first, and then the newest.
export function problemsOf(host) {
  const conditions = host.conditions ?? [];
  const rest = { since: host.problemSince, message: withoutConditions(host.problem ?? '', conditions) };
  const problems = [...conditions];
  if (host.overdue) problems.push({ code: 'overdue', since: host.overdueAt, message: `overdue in ${host.state}` });
  if (rest.message && !host.failureCause) problems.push({ ...rest, code: 'last-error' });
  problems.sort(newestFirst);
  return host.failureCause ? [{ ...rest, code: host.failureCause, reason: host.failureReason }, ...problems] : problems;
}

// problemWords is what a problem's heading says.
export const problemWords = ({ code, reason, target, blocking }) =>
  [code, reason, target !== 'host' && target, blocking && 'blocking'].filter(Boolean);

export const problemHeading = (problem) => el('div', { class: 'line' },
  el('span', { class: 'tags' }, problemWords(problem).flatMap((word) => [el('span', { class: word === 'blocking' ? 'tag blocking' : 'tag' }, word), ' '])),
  el('span', { class: 'muted end' }, 'for ', ticking(problem.since)));

// Times are reckoned on the server's clock, because the machine behind a wall display may be far off.
import { el, setText } from './dom.js';

let skew = 0;

export const now = () => Date.now() + skew;

export function setByServer(dateHeader) {
  const measured = Date.parse(dateHeader) - Date.now();
  // The header has whole seconds, so a small difference means nothing.
  if (Math.abs(measured - skew) > 3000) skew = measured;
}

export function duration(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const [minutes, hours, days] = [60, 3600, 86400].map((unit) => Math.floor(seconds / unit));
  if (days >= 2) return `${days} d`;
  if (hours >= 1) return `${hours} h ${minutes % 60} min`;
  return minutes >= 1 ? `${minutes} min` : `${seconds || '<1'} s`;
}

const distance = (time) => duration(Math.abs(now() - Date.parse(time)));

// ticking shows how far a time is from now, and stays true.
export const ticking = (time) =>
  el('time', { class: 'ticking', datetime: time, title: new Date(time).toLocaleString() }, distance(time));

setInterval(() => {
  for (const time of document.querySelectorAll('time.ticking')) setText(time, distance(time.dateTime));
}, 1000);

const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
const date = new Intl.DateTimeFormat(undefined, { dateStyle: 'full' });

export const clockTime = (time) => timeOfDay.format(new Date(time));

export const day = (time) => date.format(new Date(time));

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

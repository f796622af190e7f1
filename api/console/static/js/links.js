// Links to the console's own pages.
import { el } from './dom.js';
import { filterAddress, hostAddress, rolloutAddress } from './route.js';

export const hostLink = (name) => el('a', { href: hostAddress(name) }, name);

export const rolloutLink = (name) => el('a', { href: rolloutAddress(name) }, name);

// filterLink leads to the map of the hosts that a filter's text finds.
export const filterLink = (text, ...content) => el('a', { href: filterAddress({ text }) }, ...content);

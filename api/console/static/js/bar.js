// A bar shows the parts of a whole. The same figures always stand beside it in words.
import { el } from './dom.js';

// bar takes pairs of a look and a count.
export const bar = (parts) => el('div', { class: 'bar', 'aria-hidden': 'true' },
  parts.filter(([, count]) => count > 0).map(([look, count]) => {
    const part = el('span', { class: look });
    // The page's policy forbids a style attribute, but not this.
    part.style.flexGrow = count;
    return part;
  }));

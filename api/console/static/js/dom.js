// Everything on the page is built here, from elements and text. Nothing is ever parsed as markup.

export const byId = (id) => document.getElementById(id);

// el makes an element. Strings become text, and children that are empty or false are left out.
export function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter(Boolean));
  return element;
}

// fill gives a container new children. It keeps those that are as they were, and the keyboard's
// place, so that a live page can be read, copied from and tabbed through.
export function fill(container, children) {
  const focused = document.activeElement;
  const wanted = children.flat().filter(Boolean);
  const old = [...container.children];
  const place = old.find((child) => child.contains(focused));
  wanted.forEach((child, i) => {
    if (!old[i]) container.append(child);
    else if (!old[i].isEqualNode(child)) old[i].replaceWith(child);
  });
  old.slice(wanted.length).forEach((child) => child.remove());
  const identity = ['href', 'value'].find((name) => place && !focused.isConnected && focused.hasAttribute(name));
  if (identity) {
    // Several children may hold the same link, so one that has only moved comes first.
    const same = `[${identity}="${CSS.escape(focused.getAttribute(identity))}"]`;
    const moved = [...container.children].find((child) => child.isEqualNode(place));
    (moved?.querySelector(same) ?? container.querySelector(same))?.focus({ preventScroll: true });
  }
}

// setText leaves an unchanged text alone, which a screen reader would otherwise announce again.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// say shows an element only while it has something to say.
export function say(element, text) {
  element.hidden = !text;
  setText(element, text || '');
}

const numbers = new Intl.NumberFormat();

export const number = (n) => numbers.format(n);

export const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;

export const joined = (...parts) => parts.filter(Boolean).join(' · ');

// naturally compares names, and puts r2 before r10.
export const naturally = new Intl.Collator('en', { numeric: true }).compare;

// definitions turns pairs of a title and a value into the children of a dl, and leaves out the empty values.
export const definitions = (pairs) => pairs.filter(([, value]) => value && value.length !== 0)
  .flatMap(([title, value]) => [el('dt', { class: 'muted' }, title), el('dd', {}, value)]);

// logLines shows the end of what a machine has printed, and scrolls back to the rest.
export const logLines = (text, attributes = {}) => el('pre', { tabindex: 0, ...attributes }, el('span', {}, text));

// commandLine wraps between words, and inside one only if it is wider than the page.
export const commandLine = (command) =>
  el('code', { class: 'command' }, command.split(' ').flatMap((word, i) => [i && ' ', el('span', {}, word)]));

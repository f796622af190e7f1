// Everything on the page is built here, from elements and text. Nothing is ever parsed as markup.

export const byId = (id) => document.getElementById(id);

// el makes an element. Strings become text, and children that are empty or false are left out.
export function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter(Boolean));
  return element;
}

// arrange moves as few children as it can, so that a group of thousands is not laid out for one newcomer.
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

// contentOf is the same for elements that differ only in how far their clocks have ticked.
const contentOf = (element) => element.outerHTML.replace(/(<time class="ticking"[^>]*>)[^<]*/g, '$1');

// fill gives a container new children. It keeps those that are as they were, also when news has pushed them down, and with
// them the selection, the focus and how far they are scrolled.
export function fill(container, children) {
  const focused = container.contains(document.activeElement) && document.activeElement;
  const old = Map.groupBy(container.children, contentOf);
  arrange(container, children.flat().filter(Boolean).map((child) => old.get(contentOf(child))?.shift() ?? child));
  if (focused && focused !== document.activeElement) successorOf(focused, container)?.focus({ preventScroll: true });
}

// successorOf is the control itself if it was only moved, or else the link or button that does the same.
function successorOf(control, container) {
  if (control.isConnected) return control;
  const identity = ['href', 'value'].find((name) => control.hasAttribute(name));
  return identity && container.querySelector(`[${identity}="${CSS.escape(control.getAttribute(identity))}"]`);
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

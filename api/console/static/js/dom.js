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
  if (place && !focused.isConnected && focused.hasAttribute('href')) {
    // Several children may hold the same link, so one that has only moved comes first.
    const link = `[href="${CSS.escape(focused.getAttribute('href'))}"]`;
    const moved = [...container.children].find((child) => child.isEqualNode(place));
    (moved?.querySelector(link) ?? container.querySelector(link))?.focus({ preventScroll: true });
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

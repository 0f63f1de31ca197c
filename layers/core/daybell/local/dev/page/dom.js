// DOM helpers. Elements are built from nodes and never from HTML, so a user's text can't become markup.

export const byId = (id) => document.getElementById(id);

export function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

/** Sets the text only if it has changed. Otherwise a screen reader would announce it at every poll. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const drawnFrom = new WeakMap();

/** Redraws only the items that changed, so that focus, selection and animations survive each poll. */
export function drawList(list, items, draw) {
  const drawn = new Map([...list.children].map((child) => [drawnFrom.get(child), child]));
  const hadFocus = list.contains(document.activeElement);
  const wanted = items.map((item) => {
    const source = JSON.stringify(item);
    const child = drawn.get(source) ?? draw(item);
    drawnFrom.set(child, source);
    return child;
  });
  for (const child of [...list.children]) if (!wanted.includes(child)) child.remove();
  wanted.forEach((child, index) => {
    if (list.children[index] !== child) list.insertBefore(child, list.children[index] ?? null);
  });
  if (hadFocus && !list.contains(document.activeElement)) {
    if (!list.hasAttribute("tabindex")) list.tabIndex = -1;
    list.focus({ preventScroll: true });
  }
}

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

const keys = new WeakMap();

/**
 * Draws `items` into `list`. An item that is already there, as told by `keyOf`, is updated in place, so that the
 * keyboard's focus, a selection and a half-made click all survive each poll.
 */
export function drawList(list, items, keyOf, draw) {
  const drawn = new Map([...list.children].map((child) => [keys.get(child), child]));
  const focused = [...list.children].find(hasFocus);
  const wanted = items.map((item) => {
    const key = keyOf(item);
    const child = drawn.has(key) ? update(drawn.get(key), draw(item)) : draw(item);
    drawn.delete(key);
    keys.set(child, key);
    return child;
  });
  for (const child of [...list.children]) if (!wanted.includes(child)) child.remove();
  wanted.forEach((child, index) => {
    // Moving an element takes the focus from it, so the others move around the one that has it.
    while (list.children[index] !== child) {
      if (child === focused) list.append(list.children[index]);
      else list.insertBefore(child, list.children[index] ?? null);
    }
  });
  if (focused && !hasFocus(focused)) focusNear(focused, list);
}

const hasFocus = (element) => element.contains(document.activeElement);

/** The focused control has gone. The focus goes to another in its row, or else to the part of the page it was in. */
function focusNear(row, list) {
  const target = (row.isConnected && row.querySelector("button")) || list.closest("section, nav");
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

/** Makes `node` look and act like `fresh`, and returns the node that is in the page afterwards. */
function update(node, fresh) {
  if (node.nodeName !== fresh.nodeName) {
    node.replaceWith(fresh);
    return fresh;
  }
  if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return node;
  }
  fresh.ariaDisabled = node.ariaDisabled; // A control stays busy until its write has been answered.
  for (const name of node.getAttributeNames()) if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  for (const name of ["onclick", "onchange", "checked"]) if (name in fresh) node[name] = fresh[name];
  const children = [...node.childNodes];
  const freshChildren = [...fresh.childNodes];
  freshChildren.forEach((child, index) => (children[index] ? update(children[index], child) : node.append(child)));
  for (const extra of children.slice(freshChildren.length)) extra.remove();
  return node;
}

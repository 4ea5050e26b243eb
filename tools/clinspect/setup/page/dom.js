// SPDX-License-Identifier: LGPL-2.1-or-later
// Builds the page's elements. Texts only ever become text nodes.

export const $ = selector => document.querySelector(selector);
export const all = selector => [...document.querySelectorAll(selector)];

// An attribute that is a function, such as onclick, becomes a handler.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Gives the keyboard's focus back to the new child that has the same data-id.
export function refill(parent, children) {
  const id = parent.contains(document.activeElement) && document.activeElement.dataset.id;
  parent.replaceChildren(...children.filter(Boolean));
  const again = id && parent.querySelector(`[data-id="${CSS.escape(id)}"]`);
  if (again) again.focus({preventScroll: true});
}

// Shows a message until it is closed. An empty one closes it.
export function say(text) {
  $("#message").hidden = !text;
  $("#message p").textContent = text;
}

export const VERDICTS = {pass: "✓ Pass", fail: "✗ Fail", unknown: "? Unknown"};
export const badge = verdict => html("b", {class: `badge ${verdict}`}, VERDICTS[verdict]);

export const pause = milliseconds => new Promise(resolve => setTimeout(resolve, milliseconds));

export const ARROWS = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]};

// Calls `use` with the files that the user chooses.
export function chooseFiles(multiple, use) {
  const chooser = $("#chooser");
  Object.assign(chooser, {multiple, value: "", onchange: () => use([...chooser.files])});
  chooser.click();
}

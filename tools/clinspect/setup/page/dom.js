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

addEventListener("input", ({target}) => target.isTypedInto = target.type === "text");
addEventListener("change", ({target}) => target.isTypedInto = false, true);

// The new child with the same data-id gets the keyboard's focus back, and what was being typed.
export function refill(parent, children) {
  const active = document.activeElement, id = parent.contains(active) && active.dataset.id;
  const typed = id && active.isTypedInto && {value: active.value, isTypedInto: true};
  if (typed) active.onchange = null;
  parent.replaceChildren(...children.filter(Boolean));
  const again = id && parent.querySelector(`[data-id="${CSS.escape(id)}"]`);
  if (!again) return;
  again.focus({preventScroll: true});
  if (!typed) return;
  // To the browser this is no change by the user, so leaving the field must make it one.
  Object.assign(again, typed);
  again.onblur = again.onkeydown = ({key = "Enter"}) =>
    key === "Enter" && again.isTypedInto && again.dispatchEvent(new Event("change")) || undefined;
}

// Fills a list with buttons. Those that it has already are only updated, so that no tap is lost.
export function listButtons(list, buttons) {
  const old = [...list.querySelectorAll("button")], ids = some => String(some.map(one => one.dataset.id));
  if (ids(old) !== ids(buttons)) return refill(list, buttons.map(button => html("li", {}, button)));
  old.forEach((button, i) => {
    for (const {name, value} of buttons[i].attributes) button.setAttribute(name, value);
    button.replaceChildren(...buttons[i].childNodes);
  });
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

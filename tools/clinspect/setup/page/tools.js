// SPDX-License-Identifier: LGPL-2.1-or-later
// Step 3: the tools on offer, those in the job, and the one that is being drawn or edited.
import {addLocator, addTool, firstTool} from "./adding.js";
import {$, badge, html, listButtons, refill, svg} from "./dom.js";
import {showForm} from "./form.js";
import {edit, findGroup, job, look, on, setting, settingsOf, typeOf, view} from "./job.js";
import {cutsOut, shapesOf} from "./marks.js";
import {showMask, startPainting} from "./paint.js";
import {RECIPES} from "./recipes.js";
import {isShownCurrent, resultOf, shown} from "./results.js";
import {editShape, placeShape} from "./shapes.js";
import {pixels} from "./viewer.js";

let isPrompting = false;

const takesMask = group => settingsOf(group).some(({key}) => key === "mask");
const isFeature = group => group.settings.circle || group.settings.edge;

function endPrompt() {
  isPrompting = false;
  editShape(null);
}

// Asks for something in place of the panel, while the picture is the one that reaches `group`.
function prompt(group, title, hint, makeControls, close = "Cancel") {
  endPrompt();
  isPrompting = true;
  const leave = () => {
    endPrompt();
    look({group: close === "Cancel" ? "" : group});
  };
  refill($("#prompt"), [html("h2", {}, title), html("p", {}, hint), ...makeControls(),
    html("div", {class: "row foot"}, html("button", {id: "leave", onclick: leave}, close))]);
  look({group});
  $("#prompt button").focus();
}

function askForShape(id) {
  const {title, hint, kind, key, settings} = RECIPES[id];
  const drawn = numbers => {
    if (!isShownCurrent() || !shown.image) return;
    endPrompt();
    return id === "locate" ? addLocator(numbers)
      : addTool(id, {[key]: numbers, ...settings && settings(kind === "rectangle" && pixels(numbers), shown.step)});
  };
  prompt(id === "locate" ? firstTool() : "", title, hint, () => {
    editShape(kind, null, drawn);
    return [html("button", {id: "place", onclick: placeShape}, "Or place it in the middle")];
  });
  if (id === "colour") look({colour: true});
}

function askForFeatures() {
  const names = job.groups.filter(isFeature).map(group => group.name);
  if (names.length < 2) throw new Error("A distance is between two circles or edges. Add those first.");
  const ends = names.slice(-2).map(value =>
    Object.assign(html("select", {}, ...names.map(name => html("option", {}, name))), {value}));
  const add = () => {
    endPrompt();
    return addTool("distance", {between: ends.map(end => end.value)});
  };
  prompt("", "Distance", RECIPES.distance.hint, () => [
    ...ends.map((end, i) => html("label", {class: "field"}, i ? "To" : "From", end)),
    html("button", {class: "main", onclick: add}, "Measure")]);
}

const askForPaint = name => prompt(name, `Ignore in ${name}`,
  "Paint over what this tool should not look at, such as a label that changes.", () => startPainting(name), "Done");

function askWhoseMask() {
  const names = job.groups.filter(takesMask).map(group => group.name);
  if (!names.length) throw new Error("Paint belongs to a tool. Teach, or add a zone, first.");
  prompt("", "Ignore", "Which tool should ignore something?", () =>
    [html("div", {class: "list scroll"}, ...names.map(name => html("button", {onclick: () => askForPaint(name)}, name)))]);
}

function choose(id) {
  if (id === "locate" && job.groups.some(cutsOut))
    throw new Error("This job locates its part already. Remove that tool first.");
  return (id === "distance" ? askForFeatures : id === "ignore" ? askWhoseMask : askForShape)(id);
}

// A clfixture's result stands for that of the locator before it.
function verdictOf(group) {
  const next = job.groups[job.groups.indexOf(group) + 1];
  const result = resultOf(shown.outcome, group.name) ?? (next && cutsOut(next) && resultOf(shown.outcome, next.name));
  if (!result) return null;
  if (result.status !== "ok") return "unknown";
  return result.broken || (result.count > 0 && !result.wanted) ? "fail" : "pass";
}

function listTools() {
  listButtons($("#tools"), job.groups.map(group =>
    html("button", {"data-id": group.name, onclick: () => look({group: group.name})},
      html("span", {}, group.name, " ", html("small", {class: "hint"}, typeOf(group))),
      verdictOf(group) && badge(verdictOf(group)))));
}

function draw() {
  if (view.step !== "tools") endPrompt();
  const group = view.step === "tools" && !isPrompting && findGroup(view.group);
  const hadFocus = $("#toolbox").contains(document.activeElement) || $("#prompt").contains(document.activeElement);
  $("#prompt").hidden = !isPrompting;
  $("#tool").hidden = !group;
  $("#toolbox").hidden = isPrompting || Boolean(group);
  listTools();
  showMask();
  if (isPrompting) return;
  const [shape] = group ? shapesOf(group) : [];
  if (shape) editShape(shape.kind, shape.numbers, numbers => edit([setting(group.name, shape.key, numbers)]));
  else editShape(null);
  if (!group) return;
  $("#tool-name").textContent = group.name;
  showForm(group, takesMask(group) && (() => askForPaint(group.name)));
  if (hadFocus) $("#back").focus();
}

// A locator takes the clfixture behind it along.
function removeTool() {
  const group = findGroup(view.group), next = job.groups[job.groups.indexOf(group) + 1];
  const isPair = typeOf(group) === "cllocate" && next && cutsOut(next);
  return edit([{group: group.name}, ...isPair ? [{group: next.name}] : []]);
}

refill($("#palette"), Object.entries(RECIPES).map(([id, {title, icon}]) =>
  html("button", {"data-id": id, onclick: () => choose(id)},
    svg("svg", {viewBox: "0 0 24 24", "aria-hidden": true}, svg("path", {d: icon})), title)));
$("#back").onclick = () => {
  look({group: ""});
  $("#palette button").focus();
};
$("#remove-tool").onclick = removeTool;
on("job view picture refused", draw);

// SPDX-License-Identifier: LGPL-2.1-or-later
// A tool's form, made from its element's own description: the usual settings, and then the rest.
import {$, all, chooseFiles, html, refill} from "./dom.js";
import {catalogue, change, edit, on, setting, settingsOf, typeOf, valueOf, view} from "./job.js";
import {proposeRules, proposeThreshold, round, rulesOf, rulesSetting, valuesOf} from "./limits.js";
import {RECIPES} from "./recipes.js";
import {resultOf, shown} from "./results.js";

// Numbers in a result that describe the frame or the settings.
const NOT_MEASURED = ["width", "height", "band", "mm_per_pixel", "model_width", "model_height"];
let isMoreOpen = false, drawn = "";

function input(group, {key, kind, choices, default: usual}) {
  const value = group.settings[key] || "", set = text => edit([setting(group.name, key, text)]);
  const common = {"data-id": key, onchange: event => set(event.target.value.trim())};
  const unset = group.settings.preset ? "as the preset" : kind === "number" ? String(Number(usual)) : usual;
  if (kind === "choice")
    return Object.assign(html("select", common, html("option", {value: ""}, `(${unset})`),
      ...choices.map(choice => html("option", {}, choice))), {value: value.toLowerCase()});
  if (kind === "colour" && /^#[\da-f]{6}$/i.test(value)) return html("input", {...common, type: "color", value});
  if (kind !== "file")
    return html("input", {...common, value, placeholder: unset, inputmode: kind === "number" ? "decimal" : undefined});
  const upload = ([file]) => change("file", {name: file.name}, file).then(answer => set(answer.file));
  return html("span", {class: "row"},
    html("input", {...common, value: value.replace(/^\.draft-.*\//, ""), placeholder: "none"}),
    html("button", {"data-id": `upload-${key}`, onclick: () => chooseFiles(false, upload)}, "Upload…"));
}

function ruleRow(group, rules, rule) {
  const side = (which, placeholder) => html("input", {
    value: rule[which], placeholder, inputmode: "decimal", "data-id": `${rule.field}-${which}`,
    "aria-label": `${rule.field}: ${which === "low" ? "at least" : "at most"}`,
    onchange: ({target}) => {
      if (!/^\s*(-?\d+(\.\d+)?)?\s*$/.test(target.value)) throw new Error("A limit is a number, such as 4.35.");
      return edit([rulesSetting(group, rules.map(one => one === rule ? {...rule, [which]: target.value.trim()} : one))]);
    },
  });
  return html("div", {class: "rule"}, html("span", {}, rule.field, html("small", {"data-field": rule.field})),
    side("low", "any"), "to", side("high", "any"));
}

const measuredFields = result => Object.keys(result || {})
  .filter(field => Number.isFinite(result[field]) && !NOT_MEASURED.includes(field))
  .map(field => field.replace(/_/g, "-"));

function rulesField(group, rules) {
  const free = measuredFields(resultOf(shown.outcome, group.name))
    .filter(field => !rules.some(rule => rule.field === field));
  const add = ({target}) => proposeRules(group.name, [{field: target.value, low: "0", high: "0"}]);
  return html("div", {}, ...rules.map(rule => ruleRow(group, rules, rule)), html("div", {class: "pair"},
    html("select", {"aria-label": "Add a limit", "data-id": "add-limit", onchange: add},
      html("option", {}, "Add a limit…"), ...free.map(field => html("option", {}, field))),
    rules.length > 0 &&
      html("button", {"data-id": "propose", onclick: () => proposeRules(group.name, rules)}, "Propose limits")));
}

const field = (group, described) => described.kind === "rules" && rulesOf(group)
  ? rulesField(group, rulesOf(group))
  : html("label", {class: "field"}, described.title, input(group, described), html("span", {class: "hint"}, described.help));

function fields(group, paint) {
  const settings = settingsOf(group);
  if (!settings.length)
    return [html("p", {class: "hint"}, `The page does not edit a ${typeOf(group)}. It is saved as it is.`)];
  const usual = catalogue[typeOf(group)].usual.split(" ")
    .map(key => settings.find(one => one.key === key)).filter(Boolean);
  if (valueOf(group, "color")) usual.push(settings.find(one => one.key === "color"));
  const proposesThreshold = Object.values(RECIPES).some(one => one.proposesThreshold && one.element === typeOf(group));
  return [
    proposesThreshold && html("button", {onclick: () => proposeThreshold(group.name)}, "Propose the threshold"),
    ...usual.map(one => field(group, one)),
    paint && html("button", {"data-id": "paint", onclick: paint}, "Paint out what to ignore"),
    html("details", {open: isMoreOpen ? "" : undefined, ontoggle: event => isMoreOpen = event.target.open},
      html("summary", {"data-id": "more"}, "More settings"),
      ...settings.filter(one => !usual.includes(one)).map(one => field(group, one))),
  ];
}

function showValues() {
  for (const note of all("#form [data-field]")) {
    const values = valuesOf(resultOf(shown.outcome, view.group), note.dataset.field).map(value => round(value));
    const range = [...new Set([Math.min(...values), Math.max(...values)])].join(" to ");
    note.textContent = values.length ? `here ${range}` : "not found here";
  }
}

// `paint` starts painting, if the tool takes a mask. What the user is typing is left alone, unless
// the tool's settings have changed.
export function showForm(group, paint) {
  const isTyping = $("#form").contains(document.activeElement);
  const key = JSON.stringify(group) + "\n", fieldsKey = measuredFields(resultOf(shown.outcome, group.name));
  if (drawn !== key + fieldsKey && !(isTyping && drawn.startsWith(key))) {
    drawn = key + fieldsKey;
    refill($("#form"), fields(group, paint));
  }
  showValues();
}

// A value that was refused must not stay in its field.
on("refused", () => drawn = "");

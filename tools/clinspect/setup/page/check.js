// SPDX-License-Identifier: LGPL-2.1-or-later
// Step 4: how the examples fare, each limit among their values, and saving.
import {$, html, refill} from "./dom.js";
import {drawHistogram} from "./histogram.js";
import {change, edit, isBad, job, look, noteOf, on, setting, settingsOf, titleOf, typeOf, valueOf, view} from "./job.js";
import {isWhole, rulesOf, rulesSetting, valuesOf} from "./limits.js";
import {RECIPES} from "./recipes.js";
import {isMistake, outcomeOf, resultOf} from "./results.js";
import {isTeachingStale} from "./teach.js";

let drawn = "";

const measured = (example, group, field) => valuesOf(resultOf(outcomeOf(example), group.name), field);

// A picture that was taught matches itself, so its score against the others is the honest one.
const scoreMeasure = group => ({
  title: `${group.name}: score`, isWhole: true, limits: {low: NaN, high: Number(valueOf(group, "threshold"))},
  values: example => measured(example, group, "score").map(score => Math.max(score, noteOf(example).score || 0)),
  changed: (side, value) => edit([setting(group.name, "threshold", value)]),
});

const ruleMeasures = (group, rules) => rules.map(rule => ({
  title: `${group.name}: ${rule.field}`, isWhole: isWhole(rule.field),
  limits: {low: parseFloat(rule.low), high: parseFloat(rule.high)},
  values: example => measured(example, group, rule.field),
  changed: (side, value) =>
    edit([rulesSetting(group, rules.map(one => one === rule ? {...rule, [side]: String(value)} : one))]),
}));

const listMeasures = () => [
  ...job.groups.filter(group => typeOf(group) === "clnovelty").map(scoreMeasure),
  ...job.groups.filter(group => settingsOf(group).length).flatMap(group => ruleMeasures(group, rulesOf(group) || [])),
];

function showMeasure() {
  const measures = listMeasures(), chosen = $("#measure").value;
  const measure = measures.find(({title}) => title === chosen) || measures[0];
  refill($("#measure"), measures.map(({title}) => html("option", {value: title}, title)));
  $("#measure").hidden = !measure;
  $("#histogram").toggleAttribute("hidden", !measure);
  if (!measure) return;
  $("#measure").value = measure.title;
  const [good, bad] = [false, true].map(label =>
    job.examples.filter(example => isBad(example) === label).flatMap(measure.values));
  drawHistogram({...measure, good, bad});
}

function total(bad) {
  const examples = job.examples.filter(example => isBad(example) === bad);
  const right = examples.filter(example => outcomeOf(example) && !isMistake(example, outcomeOf(example)));
  const mark = !examples.length || !examples.every(outcomeOf) ? "…" : right.length === examples.length ? "✓" : "✗";
  return html("p", {}, html("b", {}, examples.length ? `${mark} ${right.length} of ${examples.length}` : "No"),
    bad ? `bad parts ${examples.length ? "are rejected" : "were tried"}` : "good parts pass");
}

const lacksLimits = group => Object.values(RECIPES).some(one => one.rules && one.element === typeOf(group)) &&
  !["expect", "low", "high", "preset"].some(key => group.settings[key]);

function listMistakes() {
  if (!job.groups.length) return [html("li", {}, "There is nothing to check yet. Teach, or add a tool.")];
  const mistakes = job.examples.filter(example => outcomeOf(example) && isMistake(example, outcomeOf(example)));
  const strictest = Math.min(...job.groups.filter(group => typeOf(group) === "clnovelty")
    .map(group => valueOf(group, "threshold")));
  const lucky = job.examples.filter(example => noteOf(example).score > strictest && !mistakes.includes(example));
  const entry = (example, text) => html("li", {}, html("button", {"data-id": example, onclick: () => look({example})},
    html("b", {}, titleOf(example)), html("span", {}, text)));
  const verdict = !job.examples.every(outcomeOf) ? "Checking…"
    : "No mistakes on these examples. Try some parts that it has not seen, too.";
  return [
    isTeachingStale() && html("li", {}, "The examples have changed since teaching."),
    ...job.groups.filter(lacksLimits).map(({name}) => html("li", {}, `The tool "${name}" has no limits.`)),
    !mistakes.length && !lucky.length && html("li", {class: "hint"}, verdict),
    ...mistakes.map(example => entry(example, outcomeOf(example).reasons[0] || "It passes.")),
    ...lucky.map(example => entry(example, "It passes only because it was taught.")),
  ];
}

function showSaving() {
  const folder = /^[\w./-]+$/.test(job.folder) ? job.folder : `'${job.folder.replace(/'/g, "'\\''")}'`;
  $("#save").disabled = $("#reload").disabled = !job.has_changes;
  if (document.activeElement !== $("#name")) $("#name").value = job.name;
  refill($("#saved"), !job.saved || job.has_changes ? [] : [`✓ Saved as revision ${job.saved}. End the setup, and run:`,
    html("code", {}, `clinspect run --job ${folder}${job.has_source ? "" : " INPUT"}`)]);
}

function draw() {
  const key = JSON.stringify([view.step, job.version, job.examples.map(example => Boolean(outcomeOf(example)))]);
  if (key === drawn) return;
  drawn = key;
  if (view.step !== "check") return;
  refill($("#totals"), [total(false), total(true)]);
  refill($("#mistakes"), listMistakes());
  showSaving();
  // Until all are judged, the axis would jump.
  if (job.examples.every(outcomeOf) || !job.groups.length || !$("#histogram").firstChild) showMeasure();
}

on("job view results", draw);
$("#measure").onchange = showMeasure;
$("#name").onchange = event => edit([setting("job", "name", event.target.value.trim())]);
$("#save").onclick = () => change("save");
$("#reload").onclick = () =>
  confirm("Give up all that is not saved, and begin from the job as it is on disk?") && change("reload");

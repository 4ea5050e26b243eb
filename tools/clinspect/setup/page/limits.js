// SPDX-License-Identifier: LGPL-2.1-or-later
// A tool's limits: its `expect` as a list of rules, and proposals from the good parts.
import {say} from "./dom.js";
import {edit, findGroup, isBad, job, noteOf, setting, valueOf} from "./job.js";
import {sum} from "./levels.js";
import {measure, resultOf, shown, untilShown} from "./results.js";

// The least room that a proposal leaves beside the good parts: in the field's unit, and as a share.
const ROOM = {
  mean: [6, 0.08], area: [2, 0.15], distance: [0, 0.01], diameter: [0, 0.01], angle: [1.5, 0],
  roundness: [0, 0.5], straightness: [0, 0.5], clipped: [0.02, 0],
};
const USUAL_ROOM = [0, 0.25];
const LEAST_THRESHOLD = 15;
const LENGTHS = ["distance", "diameter", "roundness", "straightness"], LEAST_PIXELS = 0.5;

// Each has a `field`, and `low` and `high` as text, which is empty where there is no limit. It is
// null if the text is not understood.
export function rulesOf(group) {
  const words = valueOf(group, "expect").replace(/\s*=\s*/g, "=").replace(/\s*\.\.\s*(?=[-\d])/g, "..")
    .split(/[\s,]+/).filter(Boolean).map(word => /^([\w.-]+)=(-?[\d.]*?)(?:\.\.(-?[\d.]*))?$/.exec(word));
  return words.every(Boolean) ? words.map(([, field, low, high = low]) => ({field, low, high})) : null;
}

export const rulesSetting = (group, rules) => setting(group.name, "expect", rules
  .filter(({low, high}) => low !== "" || high !== "")
  .map(({field, low, high}) => `${field}=${low === high ? low : `${low}..${high}`}`).join(" "));

// The numbers of a result that a rule about `field` judges.
export function valuesOf(result, field) {
  const key = field.replace(/^detection\./, "").replace(/-/g, "_");
  const holders = !result ? [] : key in result && !field.startsWith("detection.") ? [result] : result.detections;
  return (holders || []).map(holder => holder[key]).filter(Number.isFinite);
}

export const isWhole = field => /count$/.test(field);

// With as many digits as are worth reading.
export function round(value, how = Math.round) {
  const unit = Math.abs(value) >= 100 ? 10 : Math.abs(value) >= 1 ? 100 : 10000;
  return how(value * unit) / unit;
}

// Counts are not given room: good parts that differ in one then show as mistakes.
function proposeRule(rule, results) {
  const values = results.flatMap(result => valuesOf(result, rule.field)).sort((a, b) => a - b);
  if (!values.length) return {...rule, low: "", high: ""};
  const middle = values[values.length >> 1], [least, share] = ROOM[rule.field] || USUAL_ROOM;
  // Several values from one part are of different things, and do not show how parts vary.
  const spread = values.length > results.length ? 0
    : Math.sqrt(sum(values.map(value => (value - middle) ** 2)) / values.length);
  const pixels = LENGTHS.includes(rule.field) ? LEAST_PIXELS * (results[0].mm_per_pixel || 1) : 0;
  const room = value => Math.max(2 * spread, least, pixels, share * Math.abs(value));
  const [first, last] = [values[0], values[values.length - 1]];
  const [low, high] = isWhole(rule.field) ? [middle, middle]
    : [round(first - room(first), Math.floor), round(last + room(last), Math.ceil)];
  return {...rule, low: rule.low && String(low), high: rule.high && String(high)};
}

async function goodResults(name) {
  const good = job.examples.filter(example => !isBad(example) && !noteOf(example).is_outlier);
  if (!good.length) await untilShown();
  const results = good.length ? await measure(good, name) : [resultOf(shown.outcome, name)];
  return results.filter(result => result && result.status === "ok");
}

// Sets the sides that `wanted` has. Without good examples, the picture that is shown counts as one.
export async function proposeRules(name, wanted, amend) {
  const results = await goodResults(name), group = findGroup(name);
  const proposed = wanted.map(rule => proposeRule(rule, results));
  if (!group) return;
  const missing = proposed.filter(({low, high}) => !low && !high).map(({field}) => field);
  const kept = (rulesOf(group) || []).filter(({field}) =>
    missing.includes(field) || !wanted.some(rule => rule.field === field));
  await edit([rulesSetting(group, [...proposed, ...kept])], amend);
  if (missing.length)
    say(`The good parts give no ${missing.join(" or ")}, so no limit was set. Move the tool, and then propose limits.`);
}

// Begins with a low threshold, and raises it until nothing is found in the good parts.
export async function proposeThreshold(name, amend) {
  await untilShown();
  const least = LEAST_THRESHOLD * shown.step;
  await edit([setting(name, "threshold", least)], amend);
  const scores = (await goodResults(name)).flatMap(result => valuesOf(result, "detection.score"));
  if (!scores.length || !findGroup(name)) return;
  const threshold = Math.ceil(1.25 * Math.max(...scores));
  await edit([setting(name, "threshold", threshold)], true);
  if (threshold > 3 * least)
    say(`Good parts are so uneven here that only flaws of over ${threshold} grey levels will be found. ` +
      "Move the box away from edges and print, or paint them out, and then propose the threshold again.");
}

// SPDX-License-Identifier: LGPL-2.1-or-later
// Turns a shape that was drawn into groups of the job.
import {say} from "./dom.js";
import {catalogue, change, edit, findGroup, job, look, setting, typeOf, view} from "./job.js";
import {proposeRules, proposeThreshold, rulesOf} from "./limits.js";
import {shapesOf} from "./marks.js";
import {RECIPES} from "./recipes.js";
import {canTeach, teach} from "./teach.js";

const nameOf = group => group && group.name;

function unusedName(stem) {
  const isUsed = name => job.groups.some(group => group.name.toLowerCase() === name);
  let name = stem;
  for (let number = 2; isUsed(name); number++) name = `${stem}-${number}`;
  return name;
}

export async function addTool(id, settings) {
  const {element, rules, proposesThreshold} = RECIPES[id], group = unusedName(id);
  const before = nameOf(job.groups.find(one => ["cloverlay", "clreport"].includes(typeOf(one))));
  await edit([{group, element, before},
    ...Object.entries(settings).map(([key, value]) => setting(group, key, value))]);
  look({group});
  if (rules) await proposeRules(group, rules, true);
  if (proposesThreshold) await proposeThreshold(group, true);
}

// A locator goes before all the tools, and behind what only prepares the picture.
export const firstTool = () =>
  nameOf(job.groups.find(group => catalogue[typeOf(group)] || typeOf(group) === "clreport")) || "";

// The tools that were there stay on the same spot of the part. A mask has the old picture's size.
function moveOntoPart(group, [x, y]) {
  const shifts = {rectangle: [x, y, 0, 0], line: [x, y, x, y], circle: [x, y, 0]};
  return [
    ...shapesOf(group).map(({kind, key, numbers}) =>
      setting(group.name, key, numbers.map((number, i) => number - shifts[kind][i]))),
    ...group.settings.mask ? [setting(group.name, "mask", "")] : [],
  ];
}

export async function addLocator([x, y, width, height]) {
  const before = firstTool(), find = unusedName("find"), earlier = job.groups;
  const {file} = await change("pattern", {example: view.example, group: before, x, y, width, height});
  await edit([
    {group: find, element: "cllocate", before, comment: "Finds the part, and fails a frame without one."},
    setting(find, "model", file),
    {group: unusedName("upright"), element: "clfixture", before, comment: "What follows sees the part as the pattern shows it."},
    ...earlier.flatMap(group => moveOntoPart(group, [x, y])),
  ]);
  look({group: find});
  // What was learned from the whole picture does not hold for the part. The limits come first,
  // since teaching leaves out the parts that break them.
  for (const group of earlier)
    if (typeOf(group) === "clminmax" && !group.settings.roi && rulesOf(group) && findGroup(group.name))
      await proposeRules(group.name, rulesOf(group), true);
  if (earlier.some(group => typeOf(group) === "clnovelty") && canTeach()) await teach();
  if (earlier.some(group => group.settings.mask))
    say("What was painted out belonged to the whole picture. Paint it again on the part.");
}

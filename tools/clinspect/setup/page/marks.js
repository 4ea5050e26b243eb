// SPDX-License-Identifier: LGPL-2.1-or-later
// Draws on the picture where the tools look, and what they have found.
import {$, refill, svg} from "./dom.js";
import {catalogue, job, on, settingsOf, typeOf, view} from "./job.js";
import {resultOf, shown} from "./results.js";
import {numbersOf, outline, SHAPES} from "./shapes.js";
import {scale} from "./viewer.js";

const MAX_BOXES = 100;

// The group's settings that are shapes and are set, each with its `numbers`.
export const shapesOf = group => settingsOf(group)
  .filter(({kind, key}) => SHAPES[kind] && group.settings[key])
  .map(described => ({...described, numbers: numbersOf(group.settings[described.key])}));

export const cutsOut = group => Boolean((catalogue[typeOf(group)] || {}).cuts);

// Those that see the picture that is shown, and not one before or after it is cut out.
function groupsInView() {
  const stages = [[]];
  for (const group of job.groups) {
    stages[stages.length - 1].push(group);
    if (cutsOut(group)) stages.push([]);
  }
  return stages.find(stage => stage.some(group => group.name === view.group)) || stages.pop();
}

const label = (x, y, text, anchor = "start") => svg("text",
  {x, y: Math.max(y - 8 / scale(), 14 / scale()), "font-size": 13 / scale(), "text-anchor": anchor}, text);

function labelShape(kind, [x, y, a, b], text) {
  if (kind === "circle") return label(x, y - a, text, "middle");
  return kind === "line" ? label(x + 0.25 * (a - x) + 8 / scale(), y + 0.25 * (b - y), text) : label(x, y, text);
}

function markDetections(result) {
  return (result.detections || []).slice(0, MAX_BOXES).flatMap(found => [
    outline("rectangle", [found.x, found.y, found.width, found.height],
      {class: result.wanted && !found.broken ? "found" : "fault"}),
    found.text && label(found.x, found.y, found.text),
  ]);
}

function markEdges(result, [x1, y1, x2, y2], style) {
  const length = Math.hypot(x2 - x1, y2 - y1), reach = 10 / scale();
  const [dx, dy] = [(x2 - x1) / length, (y2 - y1) / length];
  return result.edges.map(edge => {
    const along = edge / (result.mm_per_pixel || 1), x = x1 + dx * along, y = y1 + dy * along;
    return outline("line", [x - dy * reach, y + dx * reach, x + dy * reach, y - dx * reach], style);
  });
}

function markMeasurements(group, result) {
  const style = {class: result.broken ? "fault" : "found"};
  if (result.ends) return [outline("line", result.ends, style)];
  if (result.diameter)
    return [outline("circle", [result.cx, result.cy, result.diameter / 2 / (result.mm_per_pixel || 1)], style)];
  return result.edges ? markEdges(result, numbersOf(group.settings.line), style) : [];
}

// Where a clfixture has found the part that it cuts out.
function markPart({cx, cy, angle = 0, width, height}) {
  return Number.isFinite(cx) && outline("rectangle", [cx - (width - 1) / 2, cy - (height - 1) / 2, width, height],
    {class: "found", transform: `rotate(${-angle} ${cx} ${cy})`});
}

function mark(group) {
  const result = resultOf(shown.outcome, group.name) || {};
  const length = result.diameter || result.distance;
  const figure = length ? `${length.toFixed(2)} ${result.unit}` : result.text || "";
  const caption = `${result.broken ? "✗ " : ""}${group.name} ${figure}`;
  return [
    ...shapesOf(group).flatMap(({kind, numbers}) => [
      outline(kind, numbers, {class: "other"}),
      labelShape(kind, numbers, caption),
    ]),
    result.ends && label((result.ends[0] + result.ends[2]) / 2, (result.ends[1] + result.ends[3]) / 2, caption, "middle"),
    cutsOut(group) && markPart(result),
    ...markDetections(result),
    ...markMeasurements(group, result),
  ];
}

on("layout", () => refill($("#marks"), shown.outcome ? groupsInView().flatMap(mark) : []));

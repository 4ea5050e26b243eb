// SPDX-License-Identifier: LGPL-2.1-or-later
// Good parts' values above the axis and bad ones' below it, with limits that can be dragged.
import {$, ARROWS, refill, svg} from "./dom.js";
import {round} from "./limits.js";
import {clamp, drag} from "./viewer.js";

const WIDTH = 400, LEFT = 40, RIGHT = 376, TOP = 22, AXIS = 74, BOTTOM = 124, BINS = 42;
const chart = $("#histogram");
let isDragged = false;

// `limits` has a `low` and a `high`, which are NaN if absent. `changed` gets one's name and value.
export function drawHistogram({good, bad, limits, isWhole, changed}) {
  if (isDragged) return;
  const values = [...good, ...bad, limits.low, limits.high].filter(Number.isFinite);
  const least = Math.min(...values), most = Math.max(...values);
  const margin = Math.max((most - least) / 8, isWhole ? 1 : 0) || 1;
  const from = Math.max(least - margin, least < 0 ? -Infinity : 0), span = most + margin - from;
  const xOf = value => LEFT + (RIGHT - LEFT) * (value - from) / span;
  const tidy = value => isWhole ? Math.round(value) : round(value);

  const counts = [good, bad].map(some => some.reduce((bins, value) => {
    bins[Math.floor(BINS * (value - from) / span)]++;
    return bins;
  }, new Array(BINS).fill(0)));
  const tallest = Math.max(...counts.flat()), step = (RIGHT - LEFT) / BINS;
  const bars = counts.flatMap((bins, isBad) => bins.map((count, i) => {
    const height = 4 + 42 * count / tallest;
    return count && svg("rect", {
      class: isBad ? "bad" : "good", x: LEFT + i * step, width: step - 1, y: isBad ? AXIS + 1 : AXIS - 1 - height, height,
    }, svg("title", {}, `${count} ${isBad ? "bad" : "good"}`));
  }));

  function move(side, value) {
    isDragged = true;
    const [low, high] = side === "low" ? [from, limits.high] : [limits.low, from + span];
    limits[side] = tidy(clamp(value, Number.isFinite(low) ? low : from, Number.isFinite(high) ? high : from + span));
    draw();
  }

  function finish(side) {
    isDragged = false;
    return changed(side, limits[side]);
  }

  function valueAt(event) {
    const box = chart.getBoundingClientRect();
    return from + span * ((event.clientX - box.left) * WIDTH / box.width - LEFT) / (RIGHT - LEFT);
  }

  // Two limits that are equal can each be reached, since one's grip is at the top.
  function handle(side) {
    const x = xOf(limits[side]), y = side === "high" ? 3 : BOTTOM - 14;
    return [
      svg("rect", {class: "beyond", x: side === "low" ? 0 : x, width: side === "low" ? x : WIDTH - x, height: BOTTOM}),
      svg("g", {
        class: "limit", tabindex: 0, role: "slider", "data-id": side, "aria-valuenow": limits[side],
        "aria-valuemin": from, "aria-valuemax": from + span, "aria-label": `${side === "low" ? "Lower" : "Upper"} limit`,
        onpointerdown: event => drag(event, next => move(side, valueAt(next)), () => finish(side), chart),
        onkeydown: ({key}) => ARROWS[key] && move(side, limits[side] + ARROWS[key][0] * Math.max(span / 100, isWhole)),
        onkeyup: ({key}) => ARROWS[key] && finish(side),
      },
      svg("rect", {class: "grip", x: x - 24, y: side === "high" ? 0 : AXIS, width: 48, height: side === "high" ? AXIS : 66}),
      svg("rect", {x: x - 1, y: TOP - 4, width: 2, height: BOTTOM - TOP + 4}),
      svg("rect", {x: x - 24, y, width: 48, height: 17, rx: 4}),
      svg("text", {x, y: y + 12.5}, `${side === "low" ? "≥" : "≤"} ${limits[side]}`)),
    ];
  }

  function draw() {
    refill(chart, [
      svg("text", {x: 5, y: AXIS - 6}, "Good"), svg("text", {x: 5, y: AXIS + 14}, "Bad"),
      svg("line", {class: "axis", x1: 4, x2: WIDTH - 4, y1: AXIS, y2: AXIS}), ...bars,
      ...[...new Set([0, 0.5, 1].map(share => tidy(from + share * span)))].map(value =>
        svg("text", {x: xOf(value), y: 137, "text-anchor": "middle"}, String(value))),
      ...["low", "high"].filter(side => Number.isFinite(limits[side])).flatMap(handle),
    ]);
  }

  draw();
}

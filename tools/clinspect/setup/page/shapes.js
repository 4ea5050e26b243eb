// SPDX-License-Identifier: LGPL-2.1-or-later
// Rectangles, lines and circles: as a setting's text, and as two points that can be dragged.
import {$, ARROWS, refill, svg} from "./dom.js";
import {on} from "./job.js";
import {clamp, drag, pointOf, scale, setGesture, size} from "./viewer.js";

const LEAST_PIXELS = 4;
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export const SHAPES = {
  rectangle: {
    toPoints: ([x, y, width, height]) => [[x, y], [x + width - 1, y + height - 1]],
    toNumbers: ([a, b]) => [Math.min(a[0], b[0]), Math.min(a[1], b[1]),
      Math.abs(a[0] - b[0]) + 1, Math.abs(a[1] - b[1]) + 1],
    draw: ([x, y, width, height]) => ["rect", {x: x - 0.5, y: y - 0.5, width, height}],
    usual: [[0.3, 0.3], [0.7, 0.7]],
  },
  line: {
    toPoints: ([x1, y1, x2, y2]) => [[x1, y1], [x2, y2]],
    toNumbers: ([a, b]) => [...a, ...b],
    draw: ([x1, y1, x2, y2]) => ["line", {x1, y1, x2, y2}],
    usual: [[0.2, 0.5], [0.8, 0.5]],
  },
  circle: {
    toPoints: ([x, y, radius]) => [[x, y], [x + radius, y]],
    toNumbers: ([a, b]) => [...a, Math.round(distance(a, b))],
    draw: ([cx, cy, r]) => ["circle", {cx, cy, r}],
    usual: [[0.5, 0.5], [0.6, 0.5]],
  },
};

export const numbersOf = text => (text.match(/-?[\d.]+/g) || []).map(Number);

export function outline(kind, numbers, attributes = {}) {
  const [tag, geometry] = SHAPES[kind].draw(numbers);
  return svg(tag, {...geometry, ...attributes});
}

// The shape that has handles: its kind, its two points, and who is told of a change.
let edited = null, isDragged = false;

// Moves one point, or with the index 2 both. A circle's centre takes the other along.
function move(index, by) {
  const isWhole = index === 2 || (index === 0 && edited.kind === "circle");
  const moved = edited.points.filter((_, i) => isWhole || i === index);
  for (const axis of [0, 1]) {
    const values = moved.map(point => point[axis]);
    const step = clamp(by[axis], -Math.min(...values), size()[axis] - 1 - Math.max(...values));
    for (const point of moved) point[axis] += step;
  }
  draw();
}

function finish() {
  isDragged = false;
  if (edited && edited.points && distance(...edited.points) >= LEAST_PIXELS)
    edited.changed(SHAPES[edited.kind].toNumbers(edited.points));
}

function follow(event, index) {
  let last = pointOf(event);
  isDragged = true;
  drag(event, next => {
    const point = pointOf(next);
    if (edited) move(index, point.map((at, i) => at - last[i]));
    last = point;
  }, finish);
}

const handle = ([cx, cy], index) => svg("circle", {
  cx, cy, r: 5 / scale(), class: "handle", tabindex: 0, "data-id": `handle-${index}`,
  "aria-label": `${["First point", "Second point", "Whole shape"][index]}. The arrow keys move it.`,
  onpointerdown: event => follow(event, index),
  onkeydown: event => {
    if (!ARROWS[event.key]) return;
    isDragged = true;
    move(index, ARROWS[event.key].map(step => step * (event.shiftKey ? 10 : 1)));
  },
  onkeyup: event => ARROWS[event.key] && finish(),
});

function draw() {
  if (!edited || !edited.points) return refill($("#shape"), []);
  const {kind, points: [a, b]} = edited;
  const middle = kind === "circle" ? [] : [a.map((at, i) => (at + b[i]) / 2)];
  refill($("#shape"), [outline(kind, SHAPES[kind].toNumbers([a, b])), ...[a, b, ...middle].map(handle)]);
}

// Gives a shape handles. Without `numbers` the user draws it first. Without `kind` none has any.
export function editShape(kind, numbers, changed) {
  if (isDragged && kind && edited) return;
  isDragged = false;
  edited = kind ? {kind, changed, points: numbers && SHAPES[kind].toPoints(numbers)} : null;
  setGesture(kind && !numbers ? event => {
    edited.points = [pointOf(event), pointOf(event)];
    follow(event, 1);
  } : null);
  draw();
}

// For the keyboard: puts the shape that is to be drawn in the middle of the picture.
export function placeShape() {
  edited.points = SHAPES[edited.kind].usual.map(point => point.map((at, i) => Math.round(at * size()[i])));
  finish();
}

on("layout", draw);

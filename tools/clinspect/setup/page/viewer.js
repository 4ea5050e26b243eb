// SPDX-License-Identifier: LGPL-2.1-or-later
// Shows the picture and its verdict, zooms and pans, and turns touches into the picture's pixels.
import {$, ARROWS, VERDICTS} from "./dom.js";
import {on, tell} from "./job.js";
import {isShownCurrent, shown} from "./results.js";

const MAX_SCALE = 24;
const stage = $("#stage"), sheet = $("#sheet"), canvas = $("#picture");
let zoom = 1, centre = [0.5, 0.5], gesture = null;

export const size = () => [shown.width || 1, shown.height || 1];

// Pixels of the screen for one of the picture.
export const scale = () =>
  zoom * Math.min(stage.clientWidth / size()[0], stage.clientHeight / size()[1]);

export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

function lay() {
  const [width, height] = size().map(side => side * scale());
  const half = [stage.clientWidth / width / 2, stage.clientHeight / height / 2];
  centre = centre.map((at, i) => half[i] >= 0.5 ? 0.5 : clamp(at, half[i], 1 - half[i]));
  Object.assign(sheet.style, {
    width: `${width}px`, left: `${stage.clientWidth / 2 - centre[0] * width}px`,
    height: `${height}px`, top: `${stage.clientHeight / 2 - centre[1] * height}px`,
  });
  sheet.classList.toggle("magnified", zoom > 1 && scale() > 3);
  $("#drawing").setAttribute("viewBox", `-0.5 -0.5 ${size().join(" ")}`);
  tell("layout");
}

function zoomBy(factor) {
  zoom = Math.max(1, zoom * Math.min(factor, MAX_SCALE / scale()));
  lay();
}

function panBy(steps) {
  centre = centre.map((at, i) => at + steps[i] / scale() / size()[i]);
  lay();
}

// The nearest pixel of the picture.
export function pointOf(event) {
  const box = sheet.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top]
    .map((at, i) => clamp(Math.floor(at / scale()), 0, size()[i] - 1));
}

// The part of the picture that is in view, as x, y, width and height.
export function visible() {
  const sides = [stage.clientWidth, stage.clientHeight]
    .map((side, i) => Math.min(size()[i], Math.ceil(side / scale())));
  return [...centre.map((at, i) => Math.max(0, Math.floor(at * size()[i] - sides[i] / 2))), ...sides];
}

// Follows a pointer from its `pointerdown`, even if what was touched is drawn anew meanwhile.
export function drag(event, move, end = () => {}, holder = stage) {
  event.stopPropagation();
  holder.setPointerCapture(event.pointerId);
  holder.onpointermove = move;
  holder.onpointerup = holder.onpointercancel = last => {
    holder.onpointermove = holder.onpointerup = holder.onpointercancel = null;
    end(last);
  };
}

// `start` gets each `pointerdown` on the picture. Without one, dragging pans.
export function setGesture(start) {
  gesture = start;
  stage.classList.toggle("drawing", Boolean(start));
}

// The picture's RGBA pixels in a rectangle.
export const pixels = ([x, y, width, height]) =>
  canvas.getContext("2d", {willReadFrequently: true}).getImageData(x, y, width, height);

on("picture", () => {
  const {image, outcome} = shown;
  sheet.hidden = !image;
  $("#no-picture").textContent = shown.trouble;
  $("#judgement").hidden = !image || !outcome;
  if (!image) return;
  [canvas.width, canvas.height] = size();
  canvas.getContext("2d", {willReadFrequently: true}).drawImage(image, 0, 0, ...size());
  if (outcome) {
    $("#judgement").className = outcome.verdict;
    $("#judgement b").textContent = VERDICTS[outcome.verdict];
    $("#judgement span").textContent = outcome.reasons.slice(0, 1).join("") +
      (outcome.reasons.length > 1 ? ` (and ${outcome.reasons.length - 1} more)` : "");
  }
  lay();
});

on("job view picture", () => stage.setAttribute("aria-busy", !isShownCurrent()));

stage.onpointerdown = event => {
  if (event.target.closest("button, #message") || !shown.image) return;
  if (gesture) return gesture(event);
  let last = event;
  drag(event, next => {
    panBy([last.clientX - next.clientX, last.clientY - next.clientY]);
    last = next;
  });
};
stage.onwheel = event => {
  event.preventDefault();
  zoomBy(event.deltaY < 0 ? 1.25 : 0.8);
};
stage.onkeydown = event => {
  if (ARROWS[event.key] && event.target === stage) panBy(ARROWS[event.key].map(step => 40 * step));
  if (["+", "=", "-"].includes(event.key)) zoomBy(event.key === "-" ? 0.5 : 2);
};
$("#zoom-in").onclick = () => zoomBy(2);
$("#zoom-out").onclick = () => zoomBy(0.5);
$("#zoom-fit").onclick = () => zoomBy(0);
new ResizeObserver(lay).observe(stage);

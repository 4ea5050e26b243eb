// SPDX-License-Identifier: LGPL-2.1-or-later
// Paints out what a tool is to ignore. Each stroke becomes the tool's mask.
import {$, html} from "./dom.js";
import {change, edit, findGroup, request, setting, view} from "./job.js";
import {drag, pointOf, scale, setGesture, size} from "./viewer.js";

const COLOUR = [150, 90, 255];
const tint = $("#tint"), context = tint.getContext("2d");
const brush = {width: 30, erases: false};
let tinted = "";

// Shows the mask of the tool that is open, and else nothing.
export async function showMask() {
  const group = view.step === "tools" && findGroup(view.group);
  const key = JSON.stringify([view.step, size(), group && [group.name, group.settings.mask]]);
  if (key === tinted) return;
  tinted = key;
  const inspected = group && group.settings.mask ? atob((await request("mask", {group: group.name})).mask) : "";
  if (key !== tinted) return;
  [tint.width, tint.height] = size();
  if (inspected.length !== tint.width * tint.height) return;
  const paint = new ImageData(...size());
  for (let i = 0; i < inspected.length; i++)
    if (inspected[i] === "\0") paint.data.set([...COLOUR, 255], 4 * i);
  context.putImageData(paint, 0, 0);
}

async function save(name) {
  const image = context.getImageData(0, 0, ...size());
  for (let i = 0; i < image.data.length; i += 4)
    image.data.fill(image.data[i + 3] < 128 ? 255 : 0, i, i + 3)[i + 3] = 255;
  const mask = html("canvas", {width: image.width, height: image.height});
  mask.getContext("2d").putImageData(image, 0, 0);
  const {file} = await change("file", {name: `${name}-mask.png`}, await new Promise(resolve => mask.toBlob(resolve)));
  tinted = JSON.stringify([view.step, size(), [name, file]]);
  await edit([setting(name, "mask", file)]);
}

function stroke(event, name) {
  Object.assign(context, {
    lineWidth: brush.width / scale(), lineCap: "round", lineJoin: "round", strokeStyle: `rgb(${COLOUR})`,
    globalCompositeOperation: brush.erases ? "destination-out" : "source-over",
  });
  const extend = next => {
    context.lineTo(...pointOf(next).map(at => at + 0.5));
    context.stroke();
  };
  context.beginPath();
  context.moveTo(...pointOf(event).map(at => at + 0.49));
  extend(event);
  drag(event, extend, () => save(name));
}

// Lets the user paint until the gesture is changed. Returns the brush's controls.
export function startPainting(name) {
  setGesture(event => stroke(event, name));
  brush.erases = false;
  return [
    html("label", {class: "field"}, "Brush", html("input", {
      type: "range", min: 6, max: 120, value: brush.width, oninput: event => brush.width = event.target.value})),
    html("label", {class: "tick"},
      html("input", {type: "checkbox", onchange: event => brush.erases = event.target.checked}), "Erase paint"),
  ];
}

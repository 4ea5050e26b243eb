// SPDX-License-Identifier: LGPL-2.1-or-later
// Step 1: aids for focus and exposure, from the part of the picture that is in view.
import {$} from "./dom.js";
import {on, view} from "./job.js";
import {countLevels, greys, sharpness, sum} from "./levels.js";
import {shown} from "./results.js";
import {pixels, scale, size, visible} from "./viewer.js";

const BLACK = 2, WHITE = 253; // a little inside, since the picture is a JPEG
let sharpest = 0, measuredArea = "";

function showFocus(levels, area) {
  const now = sharpness(levels, area[2]);
  sharpest = Math.max(now, measuredArea === String(area) ? sharpest : 0);
  measuredArea = String(area);
  $("#focus").value = sharpest ? now / sharpest : 0;
  $("#focus-text").value = `${Math.round(100 * $("#focus").value)}% of the best so far`;
}

function showExposure(levels) {
  const counts = countLevels(levels);
  const share = (from, to) => 100 * sum(counts.slice(from, to + 1)) / levels.length;
  const bins = Array.from({length: 64}, (_, i) => Math.sqrt(share(4 * i, 4 * i + 3)));
  const tallest = Math.max(...bins);
  $("#levels path").setAttribute("d", `M0 1${bins.map(bin => `V${1 - bin / tallest}h1`).join("")}V1`);
  $("#exposure-text").value =
    share(WHITE, 255) > 2 ? "✗ Too bright" : share(80, 255) < 1 ? "✗ Too dark" : "✓ Good";
  $("#clipping").textContent = `${share(WHITE, 255).toFixed(1)}% is clipped white, and ` +
    `${share(0, BLACK).toFixed(1)}% black. No flaw shows there.`;
}

function stripe(levels, [x, y, width, height]) {
  const tint = $("#tint"), stripes = new ImageData(width, height), period = Math.ceil(2 + 4 / scale());
  [tint.width, tint.height] = size();
  if (!$("#show-clipping").checked) return;
  levels.forEach((level, i) => {
    const slant = level >= WHITE ? 1 : level <= BLACK ? -1 : 0;
    if (slant && Math.floor((i % width + slant * Math.floor(i / width)) / period) % 2)
      stripes.data.set(slant > 0 ? [255, 0, 0, 255] : [0, 120, 255, 255], 4 * i);
  });
  tint.getContext("2d").putImageData(stripes, x, y);
}

function update() {
  if (view.step !== "aim" || !shown.image) return;
  const area = visible(), levels = greys(pixels(area));
  showFocus(levels, area);
  showExposure(levels);
  stripe(levels, area);
}

on("layout", update);
$("#show-clipping").onchange = update;

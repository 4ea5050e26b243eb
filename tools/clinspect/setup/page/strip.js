// SPDX-License-Identifier: LGPL-2.1-or-later
// The camera and the examples as thumbnails, each with its verdict.
import {$, badge, html, listButtons} from "./dom.js";
import {isBad, job, look, noteOf, on, request, titleOf, view} from "./job.js";
import {isMistake, outcomeOf} from "./results.js";

const thumbnails = new Map();
let loading = Promise.resolve(), drawn = "";

// One at a time, so that they leave room for other requests.
function thumbnail(example) {
  if (!thumbnails.has(example)) {
    const image = html("img", {alt: ""});
    thumbnails.set(example, image);
    loading = loading.then(() => request("picture", {example, small: true}))
      .then(answer => image.src = answer.picture, () => thumbnails.delete(example));
  }
  return thumbnails.get(example);
}

function describe(example) {
  const outcome = job.groups.length ? outcomeOf(example) : undefined;
  const doubt = outcome && isMistake(example, outcome) ? "wrong" : noteOf(example).doubt && "doubtful";
  return {example, doubt, verdict: outcome && outcome.verdict};
}

const tile = (example, attributes, ...children) => html("button", {
  ...attributes, "data-id": example || "camera", "aria-current": example === view.example,
  onclick: () => look({example}),
}, ...children);

function draw() {
  const examples = [...job.examples].sort((a, b) => isBad(b) - isBad(a)).map(describe);
  const key = JSON.stringify([examples, view.example, job.input]);
  if (key === drawn) return;
  drawn = key;
  $("#strip").setAttribute("aria-busy", job.groups.length > 0 && !job.examples.every(outcomeOf));
  listButtons($("#strip"), [
    job.input !== "none" && tile("", {}, job.input === "live" ? "Live picture" : "From the folder"),
    ...examples.map(({example, doubt, verdict}) =>
      tile(example, {class: doubt ? "mistake" : "", title: example}, thumbnail(example),
        verdict && badge(verdict), html("span", {}, titleOf(example), doubt && `: ${doubt}`))),
  ].filter(Boolean));
}

on("job view results", draw);

// SPDX-License-Identifier: LGPL-2.1-or-later
// Step 2: collects good and bad parts, and teaches from them.
import {$, all, chooseFiles, html, listButtons, pause, refill, say} from "./dom.js";
import {change, isBad, job, look, noteOf, on, request, titleOf, view} from "./job.js";
import {forgetPicture} from "./results.js";

const LEAST_PARTS = 4, USUAL_PARTS = 32;
const dialog = $("#teaching");

const countGood = () => job.examples.filter(example => !isBad(example)).length;
export const canTeach = () => countGood() >= LEAST_PARTS;

export const isTeachingStale = () => Boolean(job.taught) &&
  String(Object.keys(job.taught).sort()) !== String([...job.examples].sort());

async function showProgress() {
  for (; dialog.open; await pause(200)) {
    const {doing, done, total} = await request("progress");
    if (doing) $("#doing").textContent = `${doing}…`;
    if (total) Object.assign($("#teaching progress"), {max: total, value: done});
  }
}

export async function teach() {
  $("#doing").textContent = "Teaching…";
  $("#teaching progress").removeAttribute("value");
  dialog.showModal();
  showProgress();
  const {warnings} = await change("teach", {locate: $("#anywhere input").checked}).finally(() => dialog.close());
  say([...new Set(warnings)].join("\n"));
}

async function upload(files, bad) {
  const refusals = [];
  for (const file of files)
    await change("example", {name: file.name, bad}, file)
      .catch(error => refusals.push(`${file.name}: ${error.message}`));
  say(refusals.join("\n"));
}

function advise() {
  if (!canTeach()) return `It takes at least ${LEAST_PARTS} good ones.`;
  if (isTeachingStale()) return "They have changed: teach again.";
  const more = countGood() < USUAL_PARTS ? `${USUAL_PARTS} good ones are more reliable.` : "";
  return job.taught ? `Taught. ${more}` : more;
}

function draw() {
  const isCamera = !view.example && job.input !== "none";
  $("#capture-good").disabled = $("#capture-bad").disabled = !isCamera;
  $("#remove-example").disabled = !view.example;
  $("#teach").disabled = !canTeach();
  $("#anywhere").hidden = !job.is_new || job.groups.length > 0;
  for (const button of all(".next-picture")) button.hidden = job.input !== "pictures";
  refill($("#tally"), [
    html("b", {}, `${countGood()} good, ${job.examples.length - countGood()} bad. `), advise()]);
  listButtons($("#doubts"), job.examples.filter(example => noteOf(example).doubt).map(example =>
    html("button", {"data-id": example, onclick: () => look({example})},
      html("b", {}, titleOf(example)), html("span", {}, noteOf(example).doubt))));
}

on("job view", draw);
for (const bad of [false, true]) {
  const label = bad ? "bad" : "good";
  $(`#capture-${label}`).onclick = () => change("capture", {bad}).then(forgetPicture);
  $(`#upload-${label}`).onclick = () => chooseFiles(true, files => upload(files, bad));
}
for (const button of all(".next-picture"))
  button.onclick = () => change("next").then(forgetPicture).then(() => look({example: ""}));
$("#remove-example").onclick = () => change("remove", {example: view.example});
$("#teach").onclick = teach;
$("#teaching button").onclick = dialog.oncancel = event => {
  event.preventDefault();
  request("progress", {}, {method: "POST"});
};

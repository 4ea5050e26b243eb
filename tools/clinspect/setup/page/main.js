// SPDX-License-Identifier: LGPL-2.1-or-later
// Starts the page, switches between its steps, and shows whatever goes wrong.
import "./aim.js";
import "./check.js";
import "./strip.js";
import "./tools.js";
import {$, all, say} from "./dom.js";
import {catalogue, change, job, look, on, refresh, request, tell, view} from "./job.js";
import {keepUpToDate} from "./results.js";

function goTo(step) {
  const first = job.examples[0] || "";
  const wantsCamera = ["aim", "teach"].includes(step) && job.input !== "none";
  look({step, group: "", example: wantsCamera ? "" : view.example || first});
}

function draw() {
  document.body.dataset.step = view.step;
  $("#job-name").textContent = job.name + (job.has_changes ? " (not saved)" : "");
  $("#undo").disabled = !job.can_undo;
  $("#redo").disabled = !job.can_redo;
  for (const panel of all("[data-panel]")) panel.hidden = panel.dataset.panel !== view.step;
  for (const tab of all("nav button"))
    if (tab.dataset.step === view.step) tab.setAttribute("aria-current", "step");
    else tab.removeAttribute("aria-current");
}

function complain(error) {
  say(error.message);
  tell("refused");
}

async function start() {
  Object.assign(catalogue, (await request("catalogue")).elements);
  await refresh();
  goTo(job.groups.length ? "tools" : job.input === "none" ? "teach" : "aim");
  keepUpToDate();
}

on("job view", draw);
for (const button of all("button[data-step]")) button.onclick = () => goTo(button.dataset.step);
$("#undo").onclick = () => change("undo");
$("#redo").onclick = () => change("undo", {redo: true});
$("#message button").onclick = () => say("");
addEventListener("keydown", event => {
  if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z" && !event.target.matches("input"))
    $(event.shiftKey ? "#redo" : "#undo").click();
  if (event.key === "Escape" && !$("#prompt").hidden) $("#leave").click();
});
addEventListener("unhandledrejection", event => complain(event.reason));
addEventListener("error", event => event.error && complain(event.error));
start();

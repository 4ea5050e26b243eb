// SPDX-License-Identifier: LGPL-2.1-or-later
// "Learn from these": the dialog follows the server's one update, whoever started it.
import { $, make, request, setText } from "./common.js";
import { change } from "./token.js";

const POLL_MS = 400;

let update = { step: "idle" };
let line = {};

const isRight = (part, verdict) => (verdict === "pass") === (part.label === "good");

function summarise(parts) {
  return [["good", "Good parts that pass"], ["bad", "Bad parts that are rejected"]]
    .map(([label, title]) => [title, parts.filter((part) => part.label === label)])
    .filter(([, some]) => some.length)
    .map(([title, some]) => {
      const right = (when) => some.filter((part) => isRight(part, part[when])).length;
      return `${title}: ${right("before")} of ${some.length} now, ${right("after")} afterwards.`;
    }).join("\n");
}

function summariseOthers({ compared, others = [] }) {
  if (!compared) return "";
  const passing = others.filter((part) => part.after === "pass").length;
  return `\nOf ${compared} recent parts without a label, ` +
    `${others.length} would get another verdict.` +
    (passing ? ` Rejects that would pass: ${passing}. Make sure that they are good.` : "");
}

// The parts that need a look come first, and then those that are mended.
function makeRows(parts) {
  const rank = (part) =>
    !part.label || !isRight(part, part.after) ? 0 : !isRight(part, part.before) ? 1 : 2;
  return [...parts].sort((a, b) => rank(a) - rank(b)).map((part) => {
    const row = make("tr", "", ["wrong", "mended", ""][rank(part)]);
    const remark = part.why
      || [part.label ? "wrong" : "changed", "mended", "as before"][rank(part)];
    row.append(...[part.name, part.label || "no label", part.before.toUpperCase(),
      `${part.after.toUpperCase()} (${remark})`].map((text) => make("td", text)));
    return row;
  });
}

function describeSwitch() {
  if (line.refusal) return `The line could not load it, and goes on as it was. ${line.refusal}`;
  return line.changing_job ? "The line is loading it…" : "";
}

function describe() {
  const { step, doing, why, revision, parts = [] } = update;
  return {
    idle: ["Learn from the labelled parts", "The job learns from its parts that were called good " +
      "or bad. You see what would change before anything does."],
    learning: ["Learning", `${doing || "Starting"}… The inspection goes on meanwhile.`],
    ready: [update.has_changes ? "What the update would change" : "There is nothing new to learn",
      summarise(parts) + summariseOthers(update)],
    saving: ["Saving", ""],
    saved: ["The job is updated", `It is saved as revision ${revision}. ${describeSwitch()}`],
    undone: ["The update is undone", `The job is as in revision ${revision}. ${describeSwitch()}`],
    failed: ["Nothing was changed", why],
  }[step];
}

let shown = "";

function show() {
  const { step, has_changes: hasChanges, parts = [], others = [] } = update;
  const [title, text] = describe();
  setText("update-title", title);
  setText("update-text", text);
  const isWorking = step === "learning" || step === "saving";
  $("progress").hidden = !isWorking;
  if (update.total) $("progress").value = update.done / update.total;
  else $("progress").removeAttribute("value");
  $("changes").hidden = !parts.length;
  if (shown !== `${update.number} ${step}`) {
    $("changes").querySelector("tbody").replaceChildren(...makeRows([...parts, ...others]));
  }
  shown = `${update.number} ${step}`;
  $("discard").hidden = step !== "learning" && !hasChanges;
  $("apply").hidden = !hasChanges;
  $("undo").hidden = step !== "saved";
  $("start").hidden = isWorking || hasChanges;
  setText("start", step === "idle" ? "Learn" : "Learn again");
}

async function refresh() {
  update = await request("review/update", "json", 2000);
  show();
}

// A fault of the line must not go unseen behind this page.
async function poll() {
  line = await request("state", "json", 2000).catch(() => ({}));
  const isRunning = line.state === "running";
  setText("line", isRunning ? `${line.job} is running` : "The line is not inspecting");
  $("line").className = isRunning ? "" : "halted";
  if ($("update").open) await refresh().catch(() => setText("update-text", "There is no answer."));
  setTimeout(poll, $("update").open ? POLL_MS : 1000);
}

for (const action of ["start", "apply", "discard", "undo"]) {
  $(action).onclick = () => {
    setText("update-problem", "");
    change(`review/${action}`, update.number).then(refresh)
      .catch((error) => setText("update-problem", error.message));
  };
}

$("learn").onclick = async () => {
  setText("update-problem", "");
  await refresh();
  $("update").showModal();
};

poll();

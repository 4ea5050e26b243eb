// SPDX-License-Identifier: LGPL-2.1-or-later
import { $, make, request, setText, sleep } from "./common.js";
import { askAndPost, change } from "./token.js";

const POLL_MS = 200;
const PATIENCE_MS = 2000;
const PICTURE_PATIENCE_MS = 8000;
const REJECTS_MS = 1000; // The row stands still for this long, so that a finger can hit it.
const PICTURE_TRIES = 4; // A reject's picture is written a moment after its line.

const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

let state = { rejects: [] };

function setNotice(id, text) {
  setText(id, text);
  $(id).hidden = !text;
}

// The verdict

function explain(part) {
  const lines = [...(part.reasons || [])];
  if (part.file) lines.push(part.file);
  return lines.map((line) => make("li", line));
}

function showResult(word, kind, lines, warning) {
  setText("verdict", word);
  $("result").className = kind;
  $("reasons").replaceChildren(...lines);
  setNotice("warning", warning);
  document.body.classList.toggle("halted", Boolean(warning));
  showViewVerdicts(kind ? state.latest.views : []);
}

function duration(seconds) {
  return seconds < 120 ? `${seconds} seconds` : `${Math.floor(seconds / 60)} minutes`;
}

function showVerdict() {
  if (state.verdict) {
    showResult(state.verdict.toUpperCase(), state.verdict, explain(state.latest), "");
    return;
  }
  const [word, warning] = {
    "starting": ["STARTING", ""],
    "running": ["WAITING", ""],
    "stale": ["NO FRAMES", `No frame for ${duration(state.silence)}. Nothing is being inspected.`],
    "no-camera": ["NO CAMERA", "The camera is lost. Nothing is being inspected."],
    "blind": ["NO IMAGE", "The camera shows nothing. No part can be judged."],
    "hung": ["NOT READY", "The job is stuck on one frame. Nothing is being inspected."],
    "stopped": ["STOPPED", "The inspection has stopped."],
  }[state.state];
  const why = state.triggered && state.state === "running"
    ? `${state.trigger_ready ? "Ready" : "Not ready"} for a trigger` : state.why;
  showResult(word, "", why ? [make("li", why)] : [], warning);
}

function showCounts() {
  const { pass, fail, unknown } = state.counts;
  const all = pass + fail + unknown;
  setText("passed", pass.toLocaleString());
  setText("failed", fail.toLocaleString());
  setText("unknown", unknown.toLocaleString());
  // Rounded down, so that 100% means every part.
  setText("yield", all ? `${(Math.floor(1000 * pass / all) / 10).toFixed(1)}%` : "–");
}

function showJob() {
  setText("job", state.job);
  setText("lot", state.lot || "–");
  $("trigger").hidden = !state.triggered;
  document.title = `${state.job} – clinspect`;
  setNotice("notice", [
    state.disk_full && "The disk is full, so parts are not being recorded.",
    state.changing_job && "Changing the job…",
    state.refusal && `The job was not changed. ${state.refusal}`,
    state.missed && `Frames lost before inspection: ${state.missed.toLocaleString()}.`,
  ].filter(Boolean).join(" "));
}

// The trend

function showTrend() {
  const { element, limit, length, scores, verdicts } = state.trend;
  const view = state.views[0].name;
  setText("trend-title",
    (view ? `${view}: ` : "") + (element ? `Scores of ${element}` : "Detections in each part"));
  setText("limit", element ? `limit ${Number(limit.toPrecision(4))}` : "");

  const canvas = $("trend");
  const width = canvas.width = canvas.clientWidth * devicePixelRatio;
  const height = canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  // One gross defect must not flatten the scores that are near the limit.
  const highest = Math.max(...scores, 1);
  const top = limit > 0 ? Math.min(Math.max(highest, 1.3 * limit), 2.5 * limit) : highest;
  const step = width / length;
  const fills = { pass: colour("pass-mark"), fail: colour("fail-mark"), unknown: colour("faint") };
  scores.forEach((score, index) => {
    const left = Math.round((length - scores.length + index) * step);
    const bar = Math.max(height * Math.min(score / top, 1), 3 * devicePixelRatio);
    pen.fillStyle = fills[verdicts[index]];
    pen.fillRect(left, height - bar, Math.max(Math.floor(step) - 1, 2), bar);
  });
  if (limit > 0) {
    pen.fillStyle = colour("unknown");
    pen.fillRect(0, Math.round(height * (1 - limit / top)), width, 2 * devicePixelRatio);
  }
}

// The rejects

const clock = (reject) => new Date(reject.time).toLocaleTimeString([], { hourCycle: "h23" });

// Resolves to null if the picture was not saved, or has been dropped.
async function loadPicture(reject, isWanted) {
  for (let tries = 0; reject.picture && tries < PICTURE_TRIES && isWanted(); tries++) {
    const image = new Image();
    image.alt = `Part ${reject.part}`;
    image.src = `rejects/${reject.part}?run=${state.run}`;
    if (await image.decode().then(() => true, () => false)) return image;
    await sleep(250 * 2 ** tries);
  }
  return null;
}

let opened = null;

async function openReject(reject, thumbnail) {
  opened = reject;
  setText("reject-title", `Part ${reject.part}, ${clock(reject)}`);
  $("reject-reasons").replaceChildren(...explain(reject));
  $("reject-view").replaceChildren();
  $("judge").href = `parts#${reject.part}`;
  $("reject").showModal();
  const image = thumbnail
    ? thumbnail.cloneNode() : await loadPicture(reject, () => opened === reject);
  if (opened === reject) $("reject-view").replaceChildren(image || "This reject has no picture.");
}

function makeTile(reject) {
  const tile = make("button", "");
  tile.append(make("span", `${clock(reject)} · ${reject.part}`));
  tile.onclick = () => openReject(reject, tile.querySelector("img"));
  return tile;
}

let tiles = new Map();

function showRejects() {
  const row = $("rejects");
  if (row.matches(":active")) return;
  const room = getComputedStyle(row).gridTemplateColumns.split(" ").length;
  const old = tiles;
  tiles = new Map();
  for (const reject of state.rejects.slice(0, room)) {
    const key = `${state.run}/${reject.part}`;
    const tile = old.get(key) || makeTile(reject);
    tiles.set(key, tile);
    if (!old.has(key)) {
      loadPicture(reject, () => tiles.has(key)).then((image) => image && tile.prepend(image));
    }
  }
  if ([...old.keys()].join() !== [...tiles.keys()].join()) row.replaceChildren(...tiles.values());
}

// Changes, which need the token

// `field` is the dialog's input whose value is sent, if any.
async function ask(title, verb, path, field, obstacle = "") {
  if (!state.has_token) obstacle = "Changes are off. Start clinspect with CLINSPECT_TOKEN set.";
  if (field) field.hidden = Boolean(obstacle);
  const asking = askAndPost(title, verb, path, () => field ? field.value : "", obstacle);
  $("new-lot").select(); // so that a scanner's text replaces it
  await asking;
  if (field) field.hidden = true;
}

$("reset").onclick = () => ask("Reset the counts", "Reset", "reset");
$("change-job").onclick = async () => {
  const jobs = await request("jobs", "json", PATIENCE_MS);
  $("jobs").replaceChildren(...jobs.map((name) => new Option(name, name)));
  ask("Change the job", "Change", "job", $("jobs"),
    jobs.length ? "" : "There are no jobs. Start clinspect with --jobs FOLDER.");
};
$("change-lot").onclick = () => {
  $("new-lot").value = state.lot || "";
  ask("Change the lot", "Change", "lot", $("new-lot"));
};

let isTriggering = false; // A second touch must not trigger a second inspection.

$("trigger").onclick = async () => {
  if (isTriggering) return;
  isTriggering = true;
  await change("trigger", "")
    .catch((error) => ask("Inspect one part", "Inspect", "trigger", null, error.message));
  isTriggering = false;
};

// The live pictures. Each has its own request, so a slow network delays it and not the verdict.

let views = [];

function makeView({ name }) {
  const view = { name, figure: make("figure", ""), canvas: make("canvas", ""), shown: "" };
  view.canvas.setAttribute("role", "img");
  view.canvas.setAttribute("aria-label", `The latest frame${name ? ` of ${name}` : ""}`);
  view.caption = make("figcaption", "");
  view.figure.append(view.canvas, ...(name ? [view.caption] : []));
  return view;
}

function layOutViews() {
  const names = (list) => JSON.stringify(list.map((view) => view.name));
  if (names(views) === names(state.views)) return;
  views = state.views.map(makeView);
  $("pictures").replaceChildren(...views.map((view) => view.figure));
  $("pictures").style.gridTemplateColumns = `repeat(${Math.ceil(Math.sqrt(views.length))}, 1fr)`;
}

function showViewVerdicts(verdicts) {
  views.forEach(({ name, caption }, index) => {
    caption.textContent = verdicts[index] ? `${name}: ${verdicts[index].toUpperCase()}` : name;
    caption.className = verdicts[index] || "";
  });
}

async function showPicture(view, index) {
  const { canvas, name } = view;
  const { picture } = state.views[index];
  const wanted = `${state.run}/${picture}`;
  if (view.isLoading || wanted === view.shown) return;
  view.isLoading = true;
  try {
    const path = name ? `live?view=${encodeURIComponent(name)}` : "live";
    const bitmap = picture
      ? await createImageBitmap(await request(path, "blob", PICTURE_PATIENCE_MS)) : null;
    canvas.width = bitmap ? bitmap.width : 0;
    canvas.height = bitmap ? bitmap.height : 0;
    if (bitmap) {
      canvas.getContext("2d").drawImage(bitmap, 0, 0);
      bitmap.close();
    }
    view.shown = wanted;
  } catch {
    canvas.width = 0; // An old picture must not pass for the live one.
  }
  view.isLoading = false;
}

// Polling

async function poll() {
  try {
    state = await request("state", "json", PATIENCE_MS);
    layOutViews();
    showVerdict();
    showCounts();
    showJob();
    showTrend();
    views.forEach(showPicture);
  } catch {
    showResult("OFFLINE", "", [], "The inspection does not answer. What is shown here is old.");
  }
  for (const button of document.querySelectorAll("header button")) {
    button.disabled = $("verdict").textContent === "OFFLINE";
  }
  setTimeout(poll, POLL_MS);
}

poll().then(showRejects);
setInterval(showRejects, REJECTS_MS);

// SPDX-License-Identifier: LGPL-2.1-or-later
// Finds the run's parts, shows one, and labels it.
import { $, make, request, setText } from "./common.js";
import { change } from "./token.js";
import "./update.js";

const PATIENCE_MS = 120000; // The line comes first, so a busy machine can take long.
const PAGE_LENGTH = 48;

const when = (part) => new Date(part.time).toLocaleString([], {
  dateStyle: "short", timeStyle: "medium", hourCycle: "h23" });

// The list

let parts = [];
let filter = null;

function fillTile(part) {
  const picture = make(part.picture ? "img" : "span", "", "picture");
  if (part.picture) {
    Object.assign(picture, { loading: "lazy", alt: "", src: `review/picture?part=${part.part}` });
  } else {
    picture.textContent = part.original ? "Touch to see it" : "No picture";
  }
  const verdict = make("b", "", part.verdict);
  verdict.append(make("span", `${part.verdict.toUpperCase()} · ${part.part}`),
    make("span", part.label ? `was ${part.label}` : ""));
  part.tile.replaceChildren(picture, verdict,
    make("span", part.reasons ? part.reasons[0] : "\u00a0"),
    make("small", [when(part), part.lot].filter(Boolean).join(" · ")));
}

async function findMore() {
  const asked = filter;
  setText("found", "Searching…");
  $("older").hidden = true;
  try {
    const before = parts.length ? parts.at(-1).part : "";
    const query = new URLSearchParams({ ...asked, before });
    const found = await request(`review/parts?${query}`, "json", PATIENCE_MS);
    if (asked !== filter) return;
    for (const part of found) {
      part.tile = $("parts").appendChild(make("button"));
      part.tile.onclick = () => open(part);
      fillTile(part);
    }
    parts.push(...found);
    $("older").hidden = found.length < PAGE_LENGTH;
    setText("found", parts.length ? `Parts shown: ${parts.length}` : "No such parts.");
  } catch (error) {
    if (asked === filter) setText("found", error.message);
  }
}

function find() {
  filter = Object.fromEntries(new FormData($("filter")));
  for (const end of ["since", "until"]) {
    if (filter[end]) filter[end] = new Date(filter[end]).toISOString();
  }
  parts = [];
  $("parts").replaceChildren();
  return findMore();
}

async function suggest() {
  const { lots, reasons } = await request("review/suggestions", "json", PATIENCE_MS);
  $("lot-list").replaceChildren(...lots.map((lot) => new Option("", lot)));
  $("reason-list").replaceChildren(...reasons.map((reason) => new Option("", reason)));
}

// One part

let opened = null;
let wanted = null; // the picture that was asked for last

function press(group, value) {
  for (const button of $(group).children) {
    button.setAttribute("aria-pressed", button.value === value);
    button.disabled = !(button.value === "picture" ? opened.picture : opened.original);
  }
}

async function showPicture(kind) {
  const asked = wanted = {};
  press("kinds", kind);
  setText("part-note", !opened.original ? "Its original was not kept, so it cannot be labelled."
    : kind === "map" ? "By the job as it is now: white at its limit, yellow to red beyond." : "");
  $("part-view").replaceChildren(kind ? "Loading…" : "This part has no picture.");
  if (!kind) return;
  const view = await request(`review/${kind}?part=${opened.part}`, "blob", PATIENCE_MS)
    .then(createImageBitmap).then((bitmap) => {
      const canvas = Object.assign(make("canvas"), { width: bitmap.width, height: bitmap.height });
      canvas.getContext("2d").drawImage(bitmap, 0, 0);
      bitmap.close();
      return canvas;
    }, (error) => error.message);
  if (asked === wanted) $("part-view").replaceChildren(view);
}

function open(part) {
  opened = part;
  setText("part-title", `Part ${part.part}: ${part.verdict.toUpperCase()}`);
  const facts = [when(part), part.job, part.lot && `Lot ${part.lot}`, part.file].filter(Boolean);
  $("part-reasons").replaceChildren(make("li", facts.join(" · "), "caption"),
    ...(part.reasons || []).map((reason) => make("li", reason)));
  $("newer-part").disabled = part === parts[0];
  $("older-part").disabled = part === parts.at(-1);
  press("labels", part.label);
  showPicture(part.picture ? "picture" : part.original ? "original" : "");
  if (!$("part").open) $("part").showModal();
}

function step(by) {
  const next = parts[parts.indexOf(opened) + by];
  if (next) open(next);
}

// A second touch takes the label back.
async function label(value) {
  const part = opened;
  const fresh = part.label === value ? null : value;
  try {
    if (!await change(`review/${fresh || "unlabel"}`, part.part)) return;
    part.label = fresh;
    fillTile(part);
    press("labels", opened.label);
    setText("part-note", `Part ${part.part} ${fresh ? `is labelled ${fresh}` : "has no label"}.`);
  } catch (error) {
    setText("part-note", error.message);
  }
}

$("filter").onsubmit = (event) => {
  event.preventDefault();
  find();
};
$("filter").elements.verdict.onchange = find;
$("older").onclick = findMore;
$("newer-part").onclick = () => step(-1);
$("older-part").onclick = () => step(1);
$("part").onkeydown = ({ key }) => {
  if (key === "ArrowLeft" || key === "ArrowRight") step(key === "ArrowLeft" ? -1 : 1);
};
for (const button of $("kinds").children) button.onclick = () => showPicture(button.value);
for (const button of $("labels").children) button.onclick = () => label(button.value);

// The line's page links to one of its rejects as parts#PART.
async function begin() {
  await find();
  const number = Number(location.hash.slice(1));
  if (number) {
    const [part] = await request(`review/parts?before=${number + 1}`, "json", PATIENCE_MS);
    open(parts.find((each) => each.part === number) || { ...part, tile: make("button") });
  }
  suggest();
}

begin();

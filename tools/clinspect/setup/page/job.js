// SPDX-License-Identifier: LGPL-2.1-or-later
// The job as the server has it, what the user is looking at, and the requests that change the job.
import {say} from "./dom.js";

const MAX_UPLOAD_MIB = 64;

if (location.hash) sessionStorage.setItem("token", location.hash.slice(1));
history.replaceState(null, "", "/");
addEventListener("hashchange", () => location.reload());

export const job = {version: 0, groups: [], examples: [], taught: null};
export const catalogue = {};

// `example` is "" for the camera. `group` is the tool whose picture is shown, or "" for the last.
// With `colour`, that picture is in colour even if no tool looks at colours.
export const view = {step: "aim", example: "", group: "", colour: false};

const events = new EventTarget();
export const tell = name => events.dispatchEvent(new Event(name));
export const on = (names, listener) =>
  names.split(" ").forEach(name => events.addEventListener(name, listener));

export function look(change) {
  Object.assign(view, "group" in change && {colour: false}, change);
  tell("view");
}

function adopt(state) {
  Object.assign(job, state);
  if (!job.examples.includes(view.example))
    view.example = job.input === "none" && job.examples[0] || "";
  if (!findGroup(view.group)) view.group = "";
  tell("job");
}

export async function request(path, query = {}, options = {}) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, {
    ...options, headers: {Authorization: `Bearer ${sessionStorage.getItem("token")}`},
  }).catch(() => {
    throw new Error("clinspect setup does not answer. Is it still running?");
  });
  if (response.headers.get("Content-Type") !== "application/json")
    throw new Error(await response.text());
  const answer = await response.json();
  if (options.method && answer.groups) adopt(answer);
  if (answer.error) throw new Error(answer.error);
  return answer;
}

let queue = Promise.resolve(), waiting = 0;

// Changes go one after another, each with the version that this page has seen.
export function change(path, query = {}, body = null) {
  if (body && body.size > MAX_UPLOAD_MIB * 2 ** 20)
    return Promise.reject(new Error(`A file can have at most ${MAX_UPLOAD_MIB} MiB.`));
  waiting++;
  const done = queue.then(() => {
    say("");
    return request(path, {...query, version: job.version}, {method: "POST", body});
  });
  queue = done.catch(() => {}).then(() => waiting--);
  return done;
}

// With `amend`, Undo takes the edits back together with the ones before.
export const edit = (edits, amend = false) => change("edit", {amend}, JSON.stringify(edits));

// An empty value unsets its key.
export const setting = (group, key, value) => ({group, key, value: String(value) || null});

export async function refresh() {
  const seen = job.version, state = await request("state");
  if (waiting || job.version !== seen || state.version === seen) return;
  adopt(state);
  if (seen) say("The job was changed on another page. This one now shows that change.");
}

export const findGroup = name => job.groups.find(group => group.name === name);
export const typeOf = group => (group.settings.element || "").toLowerCase();

// The descriptions of its settings. There are none if the page cannot edit such an element.
export const settingsOf = group => (catalogue[typeOf(group)] || {settings: []}).settings;

export function valueOf(group, key) {
  const described = settingsOf(group).find(one => one.key === key);
  return group.settings[key] || (described ? described.default : "");
}

export const isBad = example => example.startsWith("bad/");
export const noteOf = example => job.taught && job.taught[example] || {};

// Such as "Good 3".
export function titleOf(example) {
  const number = job.examples.filter(one => isBad(one) === isBad(example)).indexOf(example) + 1;
  return `${isBad(example) ? "Bad" : "Good"} ${number}`;
}

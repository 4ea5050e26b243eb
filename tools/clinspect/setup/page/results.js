// SPDX-License-Identifier: LGPL-2.1-or-later
// Keeps the picture, and the results of all examples, up to date with the job. It asks for one thing
// at a time, the picture first, so that a change shows at once.
import {pause, say} from "./dom.js";
import {isBad, job, on, refresh, request, tell, view} from "./job.js";

const LIVE_MILLISECONDS = 100, POLL_MILLISECONDS = 2000;

// What is in the viewer: its `image`, or why there is none; and its `outcome`, if it was judged.
export const shown = {key: "", image: null, trouble: "", outcome: null};

const outcomes = new Map();
let wake = () => {}, pictures = 0, measuring = 0;

const settings = () => JSON.stringify(job.groups);
const isJudging = () => ["tools", "check"].includes(view.step) && job.groups.length > 0;
const wantedKey = () =>
  JSON.stringify([view.example || pictures, isJudging() && [view.group, view.colour, settings()]]);

export const isShownCurrent = () => shown.key === wantedKey();

// After the input has gone on to another picture.
export function forgetPicture() {
  pictures++;
  wake();
}

// Its verdict, reasons and results; undefined while they are not known for the present settings.
export function outcomeOf(example) {
  const outcome = outcomes.get(example);
  return outcome && outcome.settings === settings() ? outcome : undefined;
}

export const isMistake = (example, outcome) => (outcome.verdict === "pass") === isBad(example);

export const resultOf = (outcome, name) =>
  outcome ? outcome.results.find(result => result.element === name) : undefined;

const findUnjudged = () => job.groups.length > 0 && job.examples.find(one => !outcomeOf(one));

export async function untilShown() {
  while (!isShownCurrent() && !shown.trouble) await pause(30);
}

// One tool's results on these examples. Judging them all would take far longer, so that waits.
export async function measure(examples, group) {
  const results = [];
  measuring++;
  try {
    for (const example of examples)
      results.push(resultOf(summarise(await request("measure", {example, group})), group));
  } finally {
    measuring--;
    wake();
  }
  return results;
}

// A picture fares as its worst part does. Its results are those of the first, which is shown.
function summarise({parts, problem}) {
  const worst = ["fail", "unknown", "pass"]
    .map(verdict => parts.find(part => part.verdict === verdict)).find(Boolean);
  return {
    verdict: worst ? worst.verdict : "unknown",
    reasons: worst ? worst.reasons || [] : [(problem || "No part was found.").replace(/^.*job\.ini(, line \d+)?: /, "")],
    results: parts.length ? parts[0].results : [],
  };
}

// The outcome is null if the job has changed meanwhile.
async function judge(query) {
  const asked = {version: job.version, settings: settings()};
  const answer = await request("try", query);
  if (answer.version !== asked.version) {
    await refresh();
    return {answer, outcome: null};
  }
  const outcome = {...summarise(answer), settings: asked.settings};
  if (query.example && !query.colour) outcomes.set(query.example, outcome);
  return {answer, outcome};
}

async function updateShown() {
  const key = wantedKey(), judging = isJudging();
  const query = {example: view.example, group: view.group, colour: view.colour};
  const next = {key, image: new Image(), trouble: "", outcome: null};
  try {
    const {answer, outcome} = judging ? await judge(query) : {answer: await request("picture", query)};
    if (judging && !outcome) return;
    next.image.src = answer.picture;
    await next.image.decode();
    Object.assign(next, {outcome, width: answer.width, height: answer.height, step: answer.step});
  } catch (error) {
    Object.assign(next, {image: null, trouble: error.message});
  }
  if (key !== wantedKey()) return;
  Object.assign(shown, next);
  tell("picture");
  tell("results");
}

async function updateExample(example) {
  const asked = settings();
  await judge({example, small: true}).catch(error =>
    outcomes.set(example, {...summarise({parts: [], problem: error.message}), settings: asked}));
  tell("results");
}

export async function keepUpToDate() {
  on("job view", () => wake());
  for (let polled = Date.now(); ;) {
    const isLive = !view.example && job.input === "live" && !document.hidden;
    if (isLive || !isShownCurrent()) await updateShown();
    if (Date.now() - polled > POLL_MILLISECONDS) {
      await refresh().catch(error => say(error.message));
      polled = Date.now();
    }
    if (!isShownCurrent()) await pause(10);
    else if (!measuring && findUnjudged()) await updateExample(findUnjudged());
    else await new Promise(resolve => setTimeout(wake = resolve, isLive ? LIVE_MILLISECONDS : POLL_MILLISECONDS));
  }
}

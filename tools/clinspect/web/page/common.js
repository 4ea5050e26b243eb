// SPDX-License-Identifier: LGPL-2.1-or-later
// Users' text reaches the pages only through textContent, never as HTML.

export const $ = (id) => document.getElementById(id);
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function make(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

export function setText(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

// Returns the body, read by the Response method `as`. A refusal throws the server's sentence.
export async function request(path, as, patienceMs, options = {}) {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(new Error("There is no answer.")), patienceMs);
  try {
    const headers = { "X-Requested-With": "clinspect", ...options.headers };
    const response = await fetch(path, { ...options, headers, signal: controller.signal });
    if (response.ok) return await response[as]();
    throw Object.assign(new Error(await response.text()), { status: response.status });
  } finally {
    clearTimeout(timer);
  }
}

// SPDX-License-Identifier: LGPL-2.1-or-later
// Changes, which need the token.
import { $, request, setText } from "./common.js";

const UNLOCKED_MS = 2 * 60 * 1000;
const PATIENCE_MS = 60000; // A trigger is answered only when its part has been judged.

let token = "";
let timer;

function remember(text) {
  token = text;
  $("lock").hidden = !token;
  clearTimeout(timer);
  if (token) timer = setTimeout(() => remember(""), UNLOCKED_MS);
}

function post(path, body, given) {
  const headers = { Authorization: `Bearer ${given.trim()}` };
  return request(path, "text", PATIENCE_MS, { method: "POST", headers, body });
}

// Asks for the token, and posts what `getBody` then gives. Resolves to the token that was taken, or
// to "" if the dialog is cancelled. With an `obstacle`, the dialog only says that.
export function askAndPost(title, verb, path, getBody, obstacle = "") {
  setText("ask-title", title);
  setText("confirm", verb);
  setText("ask-problem", obstacle);
  $("token").hidden = $("confirm").disabled = Boolean(obstacle);
  $("ask").showModal();
  return new Promise((resolve) => {
    $("ask-form").onsubmit = async (event) => {
      event.preventDefault();
      const typed = $("token").value;
      $("confirm").disabled = true; // A second touch must not trigger a second inspection.
      try {
        await post(path, getBody(), typed);
        resolve(typed);
        $("ask").close();
      } catch (error) {
        setText("ask-problem", error.message);
      }
      $("confirm").disabled = false;
    };
    $("ask").onclose = () => {
      $("token").value = "";
      resolve("");
    };
  });
}

// For changes that come many in a row: the token is kept in memory for a while after each.
// Resolves to whether the change was made, or throws why it was refused.
export async function change(path, body) {
  let taken = token;
  if (taken) {
    await post(path, body, taken).catch((error) => {
      if (error.status !== 403) throw error;
      taken = "";
    });
  }
  remember(taken || await askAndPost("Changes need the token", "Go on", path, () => body));
  return Boolean(token);
}

$("lock").onclick = () => remember("");
$("cancel").onclick = () => $("ask").close();

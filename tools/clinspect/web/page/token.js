// SPDX-License-Identifier: LGPL-2.1-or-later
// Labelling takes many changes in a row, so the token is kept in memory for a while after each.
import { $, post, setText } from "./common.js";

const UNLOCKED_MS = 2 * 60 * 1000;

let token = "";
let timer;

function remember(text) {
  token = text;
  $("lock").hidden = !token;
  clearTimeout(timer);
  if (token) timer = setTimeout(() => remember(""), UNLOCKED_MS);
}

// Resolves to the token that was typed, or to "" if the dialog is cancelled.
function askForToken(problem) {
  setText("ask-problem", problem);
  $("ask").showModal();
  return new Promise((resolve) => {
    let typed = "";
    $("ask-form").onsubmit = (event) => {
      event.preventDefault();
      typed = $("token").value;
      $("ask").close();
    };
    $("ask").onclose = () => {
      $("token").value = "";
      resolve(typed);
    };
  });
}

// Resolves to whether the change was made, or throws why it was refused.
export async function change(name, body) {
  for (let problem = ""; ;) {
    const tried = token || await askForToken(problem);
    if (!tried) return false;
    try {
      await post(`review/${name}`, body, tried);
      remember(tried);
      return true;
    } catch (error) {
      if (error.status !== 403) throw error;
      remember("");
      problem = error.message;
    }
  }
}

$("lock").onclick = () => remember("");
$("cancel").onclick = () => $("ask").close();

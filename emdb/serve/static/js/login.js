// Logs in with the token in the link that `emdb serve` prints, or with one that is pasted.

import { logIn } from "./base/api.js";
import { byId, fill, notice, onSubmit } from "./base/dom.js";
import { announce, on } from "./base/events.js";

const LINK_PREFIX = "#token="; // a fragment is not sent with requests, so no log records it

async function tryToken(token, { reloads }) {
  try {
    const isStored = await logIn(token);
    if (reloads && isStored) location.reload(); // images and the player may have addresses with an old key
    else if (reloads) announce("reconnected");
  } catch (error) {
    fill(byId("login-error"), notice("error", `Not logged in: ${error.message}`));
  }
}

/** If the address holds a token, removes it from there and logs in. */
export async function logInFromLink({ reloads = false } = {}) {
  if (!location.hash.startsWith(LINK_PREFIX)) return;
  const token = location.hash.slice(LINK_PREFIX.length);
  history.replaceState(null, "", location.pathname);
  await tryToken(token, { reloads });
}

on("login-state", (isLoggedIn) => {
  byId("login").hidden = isLoggedIn;
  if (isLoggedIn) fill(byId("login-error"));
});
onSubmit(byId("login-form"), ({ token }) => tryToken(token.trim().split(LINK_PREFIX).at(-1), { reloads: true }));
addEventListener("hashchange", () => logInFromLink({ reloads: true })); // the link was pasted into an open tab

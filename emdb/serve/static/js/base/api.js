// The JSON API. Every failure is thrown as an Error whose message can be shown as it is.

import { announce } from "./events.js";
import { inBrowser } from "./storage.js";

const UNREACHABLE = "The server does not answer. Check that emdb serve is still running.";

// The server wants this key as well as the cookie, because browsers send cookies to every port of a host.
const KEY_HEADER = "X-Emdb-Key";
let unstoredKey; // set if the browser refuses storage
const pageKey = () => unstoredKey ?? inBrowser.read("key", "");

/** Resolves to whether the login will survive a reload. */
export async function logIn(token) {
  const { key } = await (await post("/api/login", { token })).json();
  unstoredKey = inBrowser.write("key", key) ? undefined : key;
  return !unstoredKey;
}

const refusal = (status, body) =>
  new Error(body?.error ?? `The server failed (HTTP ${status}). Its terminal says why.`);

export async function send(url, options) {
  const headers = { ...options?.headers, [KEY_HEADER]: pageKey() };
  const response = await fetch(url, { ...options, headers }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  announce("login-state", response.status !== 401);
  if (!response.ok) throw refusal(response.status, await response.json().catch(() => null));
  return response;
}

export const get = async (url, signal) => (await send(url, { signal })).json();

export const remove = (url) => send(url, { method: "DELETE" });

export const post = (url, body, signal) =>
  send(url, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal,
  });

/** Includes the key, since <img> and <video> cannot send a header. */
export function videoUrl(videoId, part, query) {
  const path = `/api/videos/${encodeURIComponent(videoId)}${part ? `/${part}` : ""}`;
  return `${path}?${new URLSearchParams({ ...query, key: pageKey() })}`;
}

/** Resolves to the answer, after passing each `step`, `evidence` and `text` event to `onEvent`. */
export async function ask(question, onEvent, signal) {
  const response = await post("/api/ask", { ...question, stream: true, early_evidence: true }, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) throw new Error("The answer broke off. The server’s terminal says why.");
    const lines = (unfinished + value).split("\n");
    unfinished = lines.pop();
    for (const event of lines.map((line) => JSON.parse(line))) {
      if (event.error) throw new Error(event.error);
      if (event.answer) return event.answer;
      onEvent(event);
    }
  }
}

/** XMLHttpRequest, because fetch does not report how much has been sent. */
export function upload(url, body, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("PUT", url);
    request.setRequestHeader(KEY_HEADER, pageKey());
    request.responseType = "json";
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = () =>
      reject(new Error("It could not be copied. Check that emdb serve is running, and add a folder by its path."));
    request.onabort = () => reject(signal.reason);
    request.onload = () =>
      request.status < 300 ? resolve(request.response) : reject(refusal(request.status, request.response));
    signal.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}

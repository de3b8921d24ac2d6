// The conversation about the open video, or about all of them.

import { ask } from "../base/api.js";
import { arrange, button, byId, confirmed, element, emptyState, fill, notice, onSubmit } from "../base/dom.js";
import { announce, on } from "../base/events.js";
import { typedSpan } from "../base/format.js";
import { isSoundOnly } from "../library/videos.js";
import { playheadS } from "../video/watch.js";
import { dropTurns, keepTurn, turnsOf } from "./history.js";
import { Scope } from "./scope.js";
import { currentTab } from "./tabs.js";
import { TurnView } from "./turn.js";

const form = byId("ask-form");
const list = byId("turns");
const scope = new Scope("ask", showThread);
const views = new Map(); // by turn id
let thread;
let shown = [];
let marked; // the view whose evidence is on the timeline

function showThread() {
  const next = scope.video?.video_id ?? "";
  form.question.placeholder = `Ask about ${scope.label}`;
  if (next !== thread) foldOptions();
  const isSame = next === thread;
  thread = next;
  draw();
  if (!isSame) showLatest();
}

function draw() {
  for (const turn of turnsOf(thread)) if (!views.has(turn.id)) views.set(turn.id, viewOf(turn));
  for (const [id, view] of views) if (view.isOutdated) views.delete(id);
  shown = [...views.values()].filter((view) => view.turn.thread === thread).sort((a, b) => a.turn.id - b.turn.id);
  arrange(list, shown.length ? shown.map((view) => view.node) : [welcome()]);
  byId("clear-turns").hidden = !shown.length;
  mark(shown.includes(marked) ? marked : shown.at(-1));
}

function showLatest() {
  mark(shown.at(-1));
  if (shown.length) list.scrollTo({ top: shown.at(-1).node.offsetTop - list.firstElementChild.offsetTop });
}

function mark(view) {
  marked = view;
  if (currentTab() !== "search") announce("marks", view?.spans ?? []);
}

function viewOf(turn) {
  const view = new TurnView(turn, () => {
    forget([view]);
    run(turn.asked);
  });
  view.node.addEventListener("click", () => views.has(turn.id) && mark(view));
  return view;
}

function forget(some) {
  for (const view of some) {
    view.stop();
    views.delete(view.turn.id);
  }
  dropTurns((turn) => some.some((view) => view.turn.id === turn.id));
}

function welcome() {
  const { video } = scope;
  if (!video)
    return emptyState("Ask your library", "Each answer comes with the moments that support it. Choose one to play it.");
  const starters = [
    isSoundOnly(video) ? "What is being said here?" : "What is happening here?",
    "Summarise this recording",
  ];
  const chips = starters.map((question) => button("chip", question, () => submit({ question })));
  const advice =
    "Each answer comes with its moments. A question can follow up the last, and “here” means the playhead.";
  return emptyState("Ask about this video", advice, element("div", { className: "chips" }, chips));
}

/** Options apply to one question. Hiding them also clears them, so that none applies unseen. */
function foldOptions() {
  byId("ask-options").open = false;
  for (const field of byId("ask-options").querySelectorAll("[name]")) field.value = "";
  fill(byId("ask-error"));
}

function submit({ question }) {
  if (!byId("ask-options").open) foldOptions();
  let span;
  try {
    span = typedSpan(form);
  } catch (error) {
    return void fill(byId("ask-error"), notice("error", error.message));
  }
  const options = form.options.value.split("\n").filter((line) => line.trim());
  const at_s = scope.video && playheadS();
  run({ question, options, ...span, at_s, effort: form.effort.value || undefined, ...scope.filters });
  form.question.value = "";
  foldOptions();
}

async function run(asked) {
  const earlier = shown.filter((view) => views.has(view.turn.id));
  const turn = { id: Math.max(Date.now(), ...views.keys()) + 1, thread, asked };
  const view = viewOf(turn);
  views.set(turn.id, view);
  keepTurn(turn);
  const done = view.run(async (onEvent, signal) => {
    await Promise.all(earlier.map((previous) => previous.done)); // it may follow up an answer that is still to come
    const last = earlier.findLast((previous) => previous.turn.answer)?.turn.answer;
    const follow = (event) => {
      onEvent(event);
      if (event.evidence && marked === view) mark(view);
    };
    return ask({ ...asked, after: last && { ...last, steps: [] } }, follow, signal);
  });
  draw();
  showLatest();
  await done;
  if (!views.has(turn.id)) return;
  keepTurn(turn);
  if (marked === view) mark(view);
  announce("answered");
}

async function clear() {
  const loss = "Its questions and answers leave this page. The video’s memories stay.";
  if (!(await confirmed("Clear this conversation?", loss, "Clear"))) return;
  forget(shown);
  draw();
}

onSubmit(form, submit);
byId("ask-options").addEventListener("toggle", ({ target }) => target.open || foldOptions());
byId("clear-turns").addEventListener("click", clear);
on("library", () => thread === undefined || draw());
on("tab", (tab) => {
  if (tab !== "ask") return;
  if (marked === shown.at(-1)) showLatest();
  else mark(marked);
});

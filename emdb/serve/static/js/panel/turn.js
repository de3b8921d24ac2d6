// One question and its answer: the moments as they are found, the words as they come, then the verdict.

import { button, element, fill, fold, notice, quietButton, reporting, row, text, toast } from "../base/dom.js";
import { counted, formatTime } from "../base/format.js";
import { describeFilter } from "../library/filters.js";
import { videoNamed } from "../library/videos.js";
import { evidenceCard, facts } from "./cards.js";
import { withTimeLinks } from "./time-links.js";

const CARDS_SHOWN = 3; // the rest are folded
const DOING = {
  plan: "Searching",
  retrieve: "Looking at what was found",
  events: "Reading the moments",
  look: "Looking at frames",
  remember: "Building memories",
  reason: "Weighing the moments",
  answer: "Writing the answer",
  check: "Checking",
};

export class TurnView {
  #body = element("div", { className: "stack" });
  #request;
  #candidates = [];
  #hashes = new Map(); // of the videos that it draws on, by id
  #onRetry;

  constructor(turn, onRetry) {
    this.turn = turn;
    this.#onRetry = onRetry;
    const question = element(
      "div",
      { className: "question" },
      text("", turn.asked.question, "p"),
      conditions(turn.asked),
    );
    this.node = element("article", { className: "turn" }, question, this.#body);
    this.#drawResult();
  }

  get spans() {
    const { answer } = this.turn;
    return answer ? (answer.found ? answer.evidence : []) : this.#candidates;
  }

  get isOutdated() {
    return [...this.#hashes].some(([videoId, hash]) => videoNamed(videoId)?.content_hash !== hash);
  }

  stop() {
    this.#request?.abort();
  }

  run(ask) {
    const { signal } = (this.#request = new AbortController());
    const words = element("p", { className: "answer-text", dir: "auto", ariaLive: "polite", ariaBusy: "true" });
    const doing = text("doing muted", "Starting. The first question also loads the models");
    const found = element("div", { className: "stack candidates" });
    fill(
      this.#body,
      words,
      row(
        doing,
        quietButton("Stop", () => this.stop()),
      ),
      found,
    );
    const follow = ({ step, evidence, text: piece }) => {
      if (step) fill(doing, DOING[step.name] ?? step.name).title = step.detail;
      if (piece) words.append(piece);
      if (!evidence) return;
      this.#candidates = evidence;
      const cards = evidence.slice(0, CARDS_SHOWN).map((moment) => this.#card(moment));
      fill(found, cards.length && element("h3", {}, "Looking at"), cards);
    };
    const stopped = new Promise((_, reject) => signal.addEventListener("abort", reject));
    this.done = Promise.race([ask(follow, signal), stopped])
      .then(
        (answer) => (this.turn.answer = answer),
        (error) => signal.aborted || (this.turn.error = error.message),
      )
      .then(() => this.#drawResult());
    return this.done;
  }

  #card(evidence, showsFrames) {
    return evidenceCard(evidence, { isNamed: !this.turn.thread, showsFrames });
  }

  #drawResult() {
    const { answer, error, thread } = this.turn;
    this.#candidates = [];
    for (const videoId of [thread, ...(answer?.evidence ?? []).map((moment) => moment.video_id)].filter(Boolean)) {
      this.#hashes.set(videoId, videoNamed(videoId)?.content_hash);
    }
    if (!answer) {
      const retry = button("small", "Ask again", this.#onRetry);
      return void fill(this.#body, notice(error ? "error" : "", error ?? "Stopped before it was answered.", retry));
    }
    const { choice, confidence, found, evidence } = answer;
    const verdict = found
      ? text(
          `badge ${confidence < 0.5 ? "warning" : "good"}`,
          `${choice ? `Choice ${choice} · ` : ""}${Math.round(confidence * 100)}% confident`,
        )
      : text(
          "badge warning",
          choice ? `Nothing relevant found; choice ${choice} is a guess` : "Nothing relevant found",
        );
    const copy = reporting(async () => {
      await navigator.clipboard.writeText(answer.answer);
      toast("Copied the answer");
    });
    const [first, rest] = found ? [evidence.slice(0, CARDS_SHOWN), evidence.slice(CARDS_SHOWN)] : [[], evidence];
    const more = found ? counted(rest.length, "more moment") : "The nearest moments";
    fill(
      this.#body,
      element(
        "p",
        { className: "answer-text", dir: "auto", role: this.#request ? "status" : null },
        withTimeLinks(answer, thread),
      ),
      row(verdict, quietButton("Copy", copy)),
      first.map((moment, place) => this.#card(moment, place === 0 && !moment.quote)),
      rest.length && fold(more, () => rest.map((moment) => this.#card(moment))),
      fold("How it was worked out", () => workings(answer)),
    );
  }
}

/** Describes every filter and option that applied to the question. */
function conditions({ options, start_s, end_s, effort, folder, tag, since, until }) {
  const notes = [
    ...options.map((option, place) => `${String.fromCharCode(65 + place)}. ${option}`),
    (start_s ?? end_s) !== undefined && `from ${formatTime(start_s ?? 0)} to ${end_s ? formatTime(end_s) : "the end"}`,
    effort && `${effort} effort`,
    ...Object.entries({ folder, tag, since, until })
      .filter(([, value]) => value)
      .map(describeFilter),
  ].filter(Boolean);
  return notes.length && text("muted small", notes.join(" · "), "p");
}

function workings({ stats, steps }) {
  const cost = [
    `${stats.seconds.toFixed(1)} s`,
    counted(stats.frames, "frame"),
    `${counted(stats.memories_built, "memory", "memories")} built, ${stats.memories_reused} reused`,
    counted(stats.tokens, "token"),
  ];
  return facts([...steps.map((step) => [step.name, step.detail]), ["cost", cost.join(" · ")]]);
}

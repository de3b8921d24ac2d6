// A list of timed lines that marks the one at the playhead, and keeps it in view.

const AUTOSCROLL_PAUSE_MS = 5000; // after the user scrolls
const SEEK_S = 2; // a longer step is a seek, which the list follows at once
const ROUNDING_S = 0.02; // a link gives its time in hundredths

export class SyncedList {
  #scroller;
  #lines = []; // { start_s, node }, in time order
  #current;
  #timeS = 0;
  #scrolledMs = -Infinity;

  constructor(scroller) {
    this.#scroller = scroller;
    for (const type of ["wheel", "touchmove", "pointerdown"]) {
      scroller.addEventListener(type, () => (this.#scrolledMs = performance.now()), { passive: true });
    }
    new ResizeObserver(() => this.#reveal()).observe(scroller); // as when its tab is chosen
  }

  get current() {
    return this.#current;
  }

  set lines(lines) {
    [this.#lines, this.#current] = [lines, undefined];
    this.showTime(this.#timeS);
  }

  showTime(timeS) {
    const isSeek = Math.abs(timeS - this.#timeS) > SEEK_S;
    this.#timeS = timeS;
    const line = this.#lines.findLast((candidate) => candidate.start_s <= timeS + ROUNDING_S);
    if (line === this.#current) return;
    if (this.#current) this.#current.node.ariaCurrent = null;
    this.#current = line;
    if (line) line.node.ariaCurrent = "true";
    if (isSeek || performance.now() > this.#scrolledMs + AUTOSCROLL_PAUSE_MS) this.#reveal();
  }

  #reveal() {
    if (!this.#current?.node.checkVisibility()) return;
    const [line, view] = [this.#current.node, this.#scroller].map((node) => node.getBoundingClientRect());
    const isInView = line.top >= view.top && line.bottom <= view.bottom - Math.min(line.height, view.height / 4);
    if (!isInView) this.#scroller.scrollBy({ top: line.top - view.top - Math.max(0, view.height - line.height) / 3 });
  }
}

// A panel's button, progress bar and status line, and the rule that one panel
// works at a time: they share a device, and would spoil each other's figures.

import { find, html } from "./dom.js";
import { Failure, messageOf } from "./failure.js";

/**
 * What a panel does. It resolves to a closing sentence, and may do so even when
 * it was stopped, to say how far it got.
 * @typedef {(signal: AbortSignal) => Promise<string>} Job
 */

/** @typedef {"running" | "done" | "stopped" | "failed"} State */

/** @type {AbortController | undefined} Stops the job that was started last, in any panel. */
let latest;

/** Settles once every job started so far has ended. */
let idle = Promise.resolve();

export class Panel {
  #job;
  #button;
  #label;
  #status;
  /** @type {AbortController | undefined} Stops the job that this panel shows as running. */
  #run;

  /**
   * @param {string} id The panel's section, whose data-state becomes a {@link State}.
   * @param {Job} job
   */
  constructor(id, job) {
    this.root = find(`#${id}`);
    this.#job = job;
    this.#status = find("[role=status]", this.root);
    this.#button = /** @type {HTMLButtonElement} */ (find(".run", this.root));
    this.#label = this.#button.textContent;
    this.#button.disabled = false;
    // One button starts and stops, so a double click or a held key would undo itself.
    this.#button.addEventListener("click", (event) => {
      if (event.detail > 1) return;
      if (this.#run) this.#run.abort();
      else if (this.#button.form?.reportValidity() ?? true) this.start();
      this.reveal();
    });
    this.#button.addEventListener("keydown", (event) => {
      if (event.repeat && event.key === "Enter") event.preventDefault();
    });
  }

  /** Starts the job, once whichever is running has stopped. */
  start() {
    latest?.abort();
    const run = (latest = this.#run = new AbortController());
    this.#show("running", "Starting…");
    idle = idle.then(async () => {
      const [state, text, detail] = await outcomeOf(this.#job, run.signal);
      if (this.#run !== run) return;
      this.#run = undefined;
      this.#show(state, text);
      if (detail) this.#status.append(" ", html("small", {}, detail));
      if (state === "failed") this.reveal();
    });
  }

  /**
   * Stops this panel's job, if it has one, and forgets how it ended.
   * @param {string} text
   */
  reset(text) {
    this.#run?.abort();
    this.#run = undefined;
    this.#show(undefined, text);
  }

  /**
   * @param {string} text
   * @param {number} [fraction] How much is done, if that is known.
   */
  report(text, fraction) {
    const progress = /** @type {HTMLProgressElement} */ (find("progress", this.root));
    progress.hidden = fraction === undefined;
    progress.value = fraction ?? 0;
    this.#status.ariaBusy = String(!progress.hidden); // spares a screen reader each step
    this.#status.textContent = text;
  }

  /** Brings the status line into the window, unless the visitor has scrolled away from its button. */
  reveal() {
    const { top, bottom } = this.#button.getBoundingClientRect();
    if (bottom > 0 && top < innerHeight) this.#status.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {State | undefined} state
   * @param {string} text
   */
  #show(state, text) {
    if (state) this.root.dataset.state = state;
    else delete this.root.dataset.state;
    this.#button.textContent = state === "running" ? "Stop" : this.#label;
    this.report(text);
  }
}

/**
 * @param {Job} job
 * @param {AbortSignal} signal
 * @returns {Promise<[state: State, text: string, detail?: string]>}
 */
async function outcomeOf(job, signal) {
  try {
    signal.throwIfAborted();
    const text = await job(signal);
    return [signal.aborted ? "stopped" : "done", text];
  } catch (error) {
    if (signal.aborted) return ["stopped", "Stopped."];
    if (error instanceof Failure) return ["failed", error.message, error.detail];
    return ["failed", "Something went wrong. Try again, and reload the page if that does not help.", messageOf(error)];
  }
}

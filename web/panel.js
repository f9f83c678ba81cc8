// A panel's button, progress bar and status line, and the rule that one panel
// works at a time: they share a device, and would spoil each other's figures.

import { find } from "./dom.js";

/**
 * What a panel does. It resolves to a closing sentence.
 * @typedef {(signal: AbortSignal) => Promise<string>} Job
 */

/** @type {{panel: Panel, controller: AbortController} | undefined} */
let current;

/** Settles once every job started so far has ended. */
let idle = Promise.resolve();

export class Panel {
  #job;
  #button;
  #label;

  /**
   * @param {string} id The panel's section, whose data-state becomes running,
   *   then done, stopped or failed.
   * @param {Job} job
   */
  constructor(id, job) {
    this.root = find(`#${id}`);
    this.#job = job;
    this.#button = /** @type {HTMLButtonElement} */ (find(".run", this.root));
    this.#label = this.#button.textContent;
    this.#button.addEventListener("click", (event) => {
      event.preventDefault();
      if (current?.panel === this) current.controller.abort();
      else if (this.#button.form?.reportValidity() ?? true) this.start();
    });
  }

  /** Starts the job, once whichever is running has stopped. */
  start() {
    current?.controller.abort();
    const run = { panel: this, controller: new AbortController() };
    const { signal } = run.controller;
    current = run;
    this.#show("running", "Starting…");
    idle = idle.then(async () => {
      /** @type {[string, string]} */
      let outcome;
      try {
        signal.throwIfAborted();
        outcome = ["done", await this.#job(signal)];
      } catch (error) {
        outcome = signal.aborted ? ["stopped", "Stopped."] : ["failed", messageOf(error)];
      }
      if (current === run) current = undefined;
      if (current?.panel !== this) this.#show(...outcome);
    });
  }

  /** Stops this panel's job, if it has one, and forgets how it ended. */
  async reset() {
    if (current?.panel === this) {
      current.controller.abort();
      await idle;
    }
    delete this.root.dataset.state;
  }

  /**
   * @param {string} text
   * @param {number} [fraction] How much is done, if that is known.
   */
  report(text, fraction) {
    const progress = /** @type {HTMLProgressElement} */ (find("progress", this.root));
    progress.hidden = fraction === undefined;
    progress.value = fraction ?? 0;
    const status = find("[role=status]", this.root);
    status.ariaBusy = String(!progress.hidden); // spares a screen reader each step
    status.textContent = text;
  }

  /**
   * @param {string} state
   * @param {string} text
   */
  #show(state, text) {
    this.root.dataset.state = state;
    this.#button.textContent = state === "running" ? "Stop" : this.#label;
    this.report(text);
  }
}

/** @param {unknown} error */
export function messageOf(error) {
  // An error from a frame is no instance of this page's Error.
  return /** @type {Partial<Error> | undefined} */ (error)?.message ?? String(error);
}

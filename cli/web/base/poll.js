// Asks again and again while the tab is in sight. After a failure that is also how the page reconnects.

import { problemOf, request } from "./api.js";
import { redraw } from "./redraw.js";

/** @import { Problem } from "./types.js" */

/**
 * Returns a function that cuts the present pause short.
 * @param {() => Promise<number>} task Returns the pause that follows, in milliseconds. @param {AbortSignal} [signal]
 */
export function repeat(task, signal) {
  let isWanted = true;
  let resume = () => {};
  const wake = () => {
    isWanted = true;
    resume();
  };
  const loop = async () => {
    while (!signal?.aborted) {
      const isSkipped = document.hidden && !isWanted;
      isWanted = false;
      const pause = isSkipped ? 60_000 : await task();
      if (isWanted) continue;
      await new Promise((resolve) => {
        resume = () => resolve(null);
        setTimeout(resume, pause);
      });
    }
  };
  document.addEventListener("visibilitychange", () => document.hidden || wake(), { signal });
  // Later, so that the caller has finished setting itself up.
  queueMicrotask(loop);
  return wake;
}

/** Failures after which the last answer is no longer true, or no longer the user's to see. */
const FINAL = ["notFound", "forbidden", "noApi", "invalid"];
const RETRY_MS = 2000;

/** The latest answer to a GET. It outlasts a lost connection. @template T */
export class Live {
  /** @type {T | null} */
  data = null;
  /** @type {Problem | null} */
  problem = null;
  /** The path that `data` came from. */
  source = "";
  #path;

  /**
   * @param {string} path Empty while there is nothing to ask.
   * @param {number} everyMs
   * @param {AbortSignal} signal
   */
  constructor(path, everyMs, signal) {
    this.#path = path;
    this.refresh = repeat(async () => {
      await this.#load(signal);
      return this.problem ? RETRY_MS : everyMs;
    }, signal);
  }

  /**
   * Asks another path from now on. The old answer stays until the new one comes.
   * @param {string} path
   */
  follow(path) {
    if (path === this.#path) return;
    this.#path = path;
    this.problem = null;
    this.refresh();
  }

  /** @param {AbortSignal} signal */
  async #load(signal) {
    const path = this.#path;
    if (!path) return;
    const [data, problem] = await request(path, { signal }).then(
      (data) => [data, null],
      (error) => [null, problemOf(error)],
    );
    if (path !== this.#path || signal.aborted) return;
    this.problem = problem;
    if (!problem || FINAL.includes(problem.kind)) [this.data, this.source] = [data, path];
    redraw();
  }
}

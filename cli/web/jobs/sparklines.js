// The small curves of the rows in sight, and of no others.

import { request } from "../base/api.js";
import { repeat } from "../base/poll.js";
import { redraw } from "../base/redraw.js";

/** @import { Job, Sparkline } from "../base/types.js" */

/** As long as the server keeps one. */
const FRESH_MS = 10_000;
/** Rows that only fly past are never asked for. */
const SETTLE_MS = 150;
const RETRY_MS = 2000;
const MOST_AT_ONCE = 100;
const MOST_KEPT = 1000;

export class Sparklines {
  /** @type {Map<string, {curve: Sparkline | null, asked: number}>} */
  #known = new Map();
  /** @type {string[]} */
  #inSight = [];
  #movedAt = 0;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    repeat(async () => {
      const hasSettled = performance.now() - this.#movedAt >= SETTLE_MS;
      // A failure shows in the shell, and the rows are whole without their curves.
      const hasFailed = hasSettled && (await this.#load(signal).catch(() => true));
      return hasFailed ? RETRY_MS : SETTLE_MS;
    }, signal);
  }

  /** @param {Job[]} jobs */
  see(jobs) {
    const uids = jobs.filter((job) => job.reported).map((job) => job.uid);
    if (uids.join() !== this.#inSight.join()) this.#movedAt = performance.now();
    this.#inSight = uids;
  }

  /** @param {Job} job */
  of(job) {
    return this.#known.get(job.uid)?.curve;
  }

  /** @param {AbortSignal} signal */
  async #load(signal) {
    const staleBefore = performance.now() - FRESH_MS;
    const stale = this.#inSight.filter((uid) => (this.#known.get(uid)?.asked ?? -Infinity) < staleBefore);
    const uids = stale.slice(0, MOST_AT_ONCE);
    if (!uids.length) return;
    const { curves } = await request("/api/sparklines", { body: { uids }, signal });
    for (const uid of uids) {
      const curve = curves[uid] ?? this.#known.get(uid)?.curve ?? null;
      // Deleted first, so that the map is in the order of asking.
      this.#known.delete(uid);
      this.#known.set(uid, { curve, asked: performance.now() });
    }
    for (const uid of [...this.#known.keys()].slice(0, -MOST_KEPT)) this.#known.delete(uid);
    redraw();
  }
}

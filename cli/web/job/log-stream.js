// Follows a job's logs while the tab is in sight, and opens the stream again when it is cut.

import { problemOf, send } from "../base/api.js";
import { repeat } from "../base/poll.js";
import { redraw } from "../base/redraw.js";

/** @import { Problem } from "../base/types.js" */
/** @typedef {{id: number, position: string, container: string, time: number | null, text: string}} LogLine */
/** @typedef {Omit<LogLine, "id" | "time"> & {type: string, time: string | null, message: string}} Message */

/** Older lines are dropped, so that a page that is open all day stays small. */
const MOST_LINES = 50_000;
const MOST_CHARACTERS = 20_000_000;
const RETRY_MS = 2000;
const REDRAW_MS = 200;
/** The server sends a ping every 5 s. */
const SILENCE_MS = 30_000;

let lastId = 0;

export class LogStream {
  /** In the order of time. A new array after each change. @type {LogLine[]} */
  lines = [];
  /** @type {Set<string>} */
  notes = new Set();
  /** @type {"opening" | "live" | "ended" | "cut"} */
  state = "opening";
  /** @type {Problem | null} */
  problem = null;
  /** @type {LogLine[]} */
  #arrived = [];
  /** The containers that have sent a line on this connection. @type {Set<string>} */
  #heard = new Set();
  #timer = 0;

  /** @param {string} path @param {AbortSignal} signal */
  constructor(path, signal) {
    repeat(async () => {
      if (this.state !== "ended") await this.#follow(path, signal);
      return RETRY_MS;
    }, signal);
  }

  /** @param {string} path @param {AbortSignal} signal */
  async #follow(path, signal) {
    const connection = new AbortController();
    const hangUp = () => connection.abort();
    // A browser has six connections for all its tabs.
    document.addEventListener("visibilitychange", () => document.hidden && hangUp(), { signal: connection.signal });
    let watchdog = setTimeout(hangUp, SILENCE_MS);
    try {
      const reply = await send(path, { signal: AbortSignal.any([signal, connection.signal]) });
      [this.state, this.problem] = ["live", null];
      this.#heard.clear();
      this.notes.clear();
      for await (const messages of jsonLines(reply)) {
        clearTimeout(watchdog);
        watchdog = setTimeout(hangUp, SILENCE_MS);
        for (const message of messages) this.#take(message);
        this.#timer ||= setTimeout(() => this.#publish(), REDRAW_MS);
        if (document.hidden) break;
      }
    } catch (error) {
      if (!connection.signal.aborted) this.problem = problemOf(error);
    }
    if (this.state !== "ended") this.state = "cut";
    clearTimeout(watchdog);
    hangUp();
    this.#publish();
  }

  /** @param {Message} message */
  #take({ type, position, container, time, text, message }) {
    if (type === "line")
      this.#arrived.push({ id: ++lastId, position, container, time: time ? Date.parse(time) : null, text });
    else if (type === "end") this.state = "ended";
    else if (type !== "ping") this.notes.add(message);
  }

  #publish() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    if (this.#arrived.length) {
      this.lines = newest(inOrderOfTime([...this.#unrepeated(), ...this.#arrived]));
      this.#arrived = [];
    }
    redraw();
  }

  /** A new connection starts with each container's tail again. Its older lines stay, as do those of pods that are gone. */
  #unrepeated() {
    /** @type {Map<string, number>} */
    const repeatedFrom = new Map();
    for (const line of this.#arrived) {
      if (!this.#heard.has(sourceOf(line))) repeatedFrom.set(sourceOf(line), line.time ?? 0);
      this.#heard.add(sourceOf(line));
    }
    if (!repeatedFrom.size) return this.lines;
    return this.lines.filter(
      (line) => (line.time ?? Number.MAX_VALUE) < (repeatedFrom.get(sourceOf(line)) ?? Infinity),
    );
  }
}

/** @param {LogLine} line */
const sourceOf = ({ position, container }) => `${position}/${container}`;

/**
 * Ranks arrive interleaved. A line without a time stays behind the one before it.
 * @param {LogLine[]} lines
 */
function inOrderOfTime(lines) {
  let latest = 0;
  const timed = lines.map((line) => {
    latest = line.time ?? latest;
    return { line, time: latest };
  });
  return timed.sort((a, b) => a.time - b.time).map(({ line }) => line);
}

/** @param {LogLine[]} lines */
function newest(lines) {
  let size = 0;
  const tooOld = lines.findLastIndex((line) => {
    size += line.text.length;
    return size > MOST_CHARACTERS;
  });
  return lines.slice(Math.max(tooOld + 1, lines.length - MOST_LINES));
}

/**
 * Yields the whole lines of each chunk, decoded.
 * @param {Response} reply
 * @returns {AsyncGenerator<Message[]>}
 */
async function* jsonLines(reply) {
  const reader = reply.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    yield lines.filter(Boolean).map((line) => JSON.parse(line));
  }
}

// Requests to the command that serves this page, with its secret.

import { recall, remember } from "./stored.js";

/** @import { Problem } from "./types.js" */

const PATIENCE_MS = 60_000;

/** A refusal by the server, or with the kind `unreachable`, no answer at all. */
export class Refusal extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.message);
    this.kind = problem.kind;
  }
}

/** @param {unknown} error @returns {Problem} */
export function problemOf(error) {
  return error instanceof Refusal ? error : { kind: "unreachable", message: "kubectl trainjob ui doesn't answer." };
}

/** Takes the secret from the address if the server knows it, and keeps it out of the history. */
export async function signIn() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  history.replaceState(history.state, "", location.pathname + location.search);
  try {
    await send("/api/session", { secret: token });
    remember("secret", token);
  } catch {
    // The secret that we have may still be good. If it isn't, the next request shows that.
  }
}

/** @typedef {{body?: unknown, signal?: AbortSignal, secret?: string}} Options A body makes it a POST. */

/** @param {string} path @param {Options} options */
export async function send(path, { body, signal, secret = recall("secret") ?? "" }) {
  const headers = new Headers({ Authorization: `Bearer ${secret}` });
  if (body) headers.set("Content-Type", "application/json");
  const reply = await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal });
  if (reply.ok) return reply;
  const answer = await reply.json().catch(() => null);
  throw new Refusal(answer?.error ?? { kind: "failed", message: `The server answered with status ${reply.status}.` });
}

/** @param {string} path @param {Options} [options] @returns {Promise<any>} */
export async function request(path, options = {}) {
  const signal = AbortSignal.any([AbortSignal.timeout(PATIENCE_MS), ...(options.signal ? [options.signal] : [])]);
  return (await send(path, { ...options, signal })).json();
}

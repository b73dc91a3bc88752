// All jobs, kept current on every page. Its state is also the state of the connection.

import { problemOf, request } from "./api.js";
import { repeat } from "./poll.js";
import { redraw } from "./redraw.js";

/** @import { ClusterState, Job, JobChanges, Session } from "./types.js" */

const EVERY_MS = 1000;
/** The server answers from memory, so a longer wait means that it is stopped, or that a tunnel to it is dead. */
const PATIENCE_MS = 20_000;

export const feed = {
  /** A new array after each change. @type {Job[]} */
  jobs: [],
  /**
   * The server's view of the cluster, or `unreachable` or `unauthorized` for ours of the server.
   * @type {ClusterState}
   */
  connection: { state: "loading", message: null },
  /** @type {Session | null} */
  session: null,
};

/** @type {Map<string, Job>} */
const byUid = new Map();
let cursor = "";

async function catchUp() {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  /** @type {[JobChanges, Session]} */
  const [changes, session] = await Promise.all([
    request(cursor ? `/api/jobs?cursor=${encodeURIComponent(cursor)}` : "/api/jobs", { signal }),
    cursor ? feed.session : request("/api/session", { signal }),
  ]);
  if (changes.reset) byUid.clear();
  for (const uid of changes.removed) byUid.delete(uid);
  for (const job of changes.jobs) byUid.set(job.uid, job);
  if (changes.reset || changes.removed.length || changes.jobs.length) feed.jobs = [...byUid.values()];
  cursor = changes.cursor;
  feed.session = session;
  feed.connection = changes.cluster;
}

export function followJobs() {
  repeat(async () => {
    await catchUp().catch((error) => {
      const { kind, message } = problemOf(error);
      feed.connection = { state: kind, message };
      // What answers next may be another run of the command, for another cluster.
      cursor = "";
    });
    redraw();
    // While it loads, the server does the waiting.
    return feed.connection.state === "loading" ? 0 : EVERY_MS;
  });
}

// Suspend, resume, rerun and delete. What loses work asks first.

import { problemOf, request } from "../base/api.js";
import { h } from "../base/dom.js";
import { go, jobPath } from "../base/route.js";
import { button } from "../parts/controls.js";
import { openDialog } from "../parts/dialog.js";
import { note } from "../parts/notices.js";
import { isFinished } from "../parts/state.js";
import { toast } from "../parts/toasts.js";

/** @import { Detail, Job, Outcome } from "../base/types.js" */

/**
 * The UID makes sure that it is the job that was on the screen, and not a later one of its name.
 * @param {Job} job
 * @param {string} action
 * @param {object} [fields]
 */
async function act(job, action, fields) {
  /** @type {Outcome} */
  const outcome = await request(`/api${jobPath(job)}/${action}`, { body: { uid: job.uid, ...fields } });
  toast("good", outcome.message);
  if (outcome.warning) toast("warn", outcome.warning);
  return outcome;
}

/** @param {Detail} detail @param {() => void} refresh */
export function actions({ job, actions: possible }, refresh) {
  const resume = () => act(job, "resume").then(refresh, (error) => toast("bad", problemOf(error).message));
  // One button for both, which so keeps the focus.
  const pause = possible.resume
    ? button("play", "Resume", resume, { class: "primary" })
    : possible.suspend && button("pause", "Suspend", () => askToSuspend(job, possible.warning, refresh));
  return h(
    "div.actions",
    { role: "group", "aria-label": "Actions" },
    pause,
    button("restart", "Rerun", () => askToRerun(job)),
    button("trash", "Delete", () => askToDelete(job), { class: "risky" }),
  );
}

/** @param {Job} job @param {string | null} warning @param {() => void} refresh */
function askToSuspend(job, warning, refresh) {
  const loss = "Its pods are deleted, so the work since its last checkpoint is lost. You can resume it later.";
  openDialog({
    title: `Suspend ${job.name}?`,
    body: [h("p", null, loss), warning && note("warn", warning)],
    action: { label: "Suspend", isRisky: true, run: () => act(job, "suspend").then(refresh) },
  });
}

/** @param {Job} job */
function askToDelete(job) {
  const stop = isFinished(job) ? "" : "It hasn't finished, and training stops. ";
  const loss = `${stop}Its pods, logs and curves are deleted with it. This can't be undone.`;
  openDialog({
    title: `Delete ${job.name}?`,
    body: h("p", null, loss),
    action: { label: "Delete", isRisky: true, run: () => act(job, "delete").then(() => go("/")) },
  });
}

/** @param {Job} job */
function askToRerun(job) {
  /** @param {string} tag @param {string} name @param {string} label @param {string} hint */
  const field = (tag, name, label, hint) =>
    h("label.field", null, label, h(tag, { name, placeholder: hint, spellcheck: "false", autocomplete: "off" }));

  /** @param {FormData} form */
  async function run(form) {
    const lines = (/** @type {string} */ name) =>
      String(form.get(name))
        .split(/\r?\n/)
        .filter((line) => line.trim());
    const [name, args] = [String(form.get("name")).trim(), lines("args")];
    const changes = { name: name || undefined, env: lines("env"), args: args.length ? args : undefined };
    const { created } = await act(job, "rerun", changes);
    if (created) go(jobPath(created));
  }

  openDialog({
    title: `Rerun ${job.name}`,
    body: [
      h("p", null, "This makes a new job with the same spec, and leaves this one as it is."),
      field("input", "name", "Name", "Made from this job's"),
      field("textarea", "env", "Variables to set", "NAME=value, one on each line"),
      field("textarea", "args", "Arguments, in place of the old ones", "One on each line. Empty keeps the old ones."),
    ],
    action: { label: "Create the job", run },
  });
}

// Chooses the page for the address, and draws it inside the shell.

import { signIn } from "./base/api.js";
import { render } from "./base/dom.js";
import { followJobs } from "./base/feed.js";
import { onRedraw, redraw } from "./base/redraw.js";
import { jobInPath, startRouting } from "./base/route.js";
import { comparePage } from "./compare/page.js";
import { jobPage } from "./job/page.js";
import { jobsPage } from "./jobs/page.js";
import { backToJobs, emptyState } from "./parts/notices.js";
import { shell } from "./parts/shell.js";
import { listenForShortcuts } from "./parts/shortcuts.js";
import { applyTheme } from "./parts/theme.js";

/** @import { Page } from "./base/types.js" */

/**
 * @param {AbortSignal} signal Ends the page's requests when the user leaves it.
 * @returns {Page}
 */
function openPage(signal) {
  const job = jobInPath();
  if (job) return jobPage(job, signal);
  if (location.pathname === "/") return jobsPage(signal);
  if (location.pathname === "/compare") return comparePage(signal);
  const view = () => emptyState("search", "No such page", "This address isn't one of the web view's.", backToJobs());
  return { title: () => "No such page", view };
}

const root = /** @type {HTMLElement} */ (document.getElementById("app"));
/** @type {{path: string, page: Page, visit: AbortController} | undefined} */
let open;

function draw() {
  const before = open;
  if (open?.path !== location.pathname) {
    open?.visit.abort();
    const visit = new AbortController();
    open = { path: location.pathname, page: openPage(visit.signal), visit };
  }
  render(root, shell(open.path, open.page.view()));
  document.title = `${open.page.title()} · Trainyard`;
  // As after a real page load, the keyboard starts at the new content.
  if (before && before !== open) root.querySelector("main")?.focus({ preventScroll: true });
}

applyTheme();
await signIn();
addEventListener("hashchange", signIn);
startRouting();
listenForShortcuts();
followJobs();
onRedraw(draw);
redraw();

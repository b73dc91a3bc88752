// The answers of the server in cli/src/ui. Only the type checker reads this file.

/** @typedef {{title: () => string, view: () => import("./dom.js").Child}} Page */
/** @typedef {(detail: Detail) => import("./dom.js").Child} TabView */
/** @typedef {{namespace: string, name: string}} JobName */
/** @typedef {{kind: string, message: string}} Problem */
/** @template T @typedef {{items: T[], problem: Problem | null}} Part */
/** @typedef {{server: string, namespace: string, allNamespaces: boolean, version: string}} Session */
/** @typedef {{name: string, value: string}} Metric */
/** @typedef {number | string} Value NaN and the infinities are strings. */

/**
 * @typedef {object} Job
 * @property {string} namespace
 * @property {string} name
 * @property {string} uid
 * @property {string} created
 * @property {string | null} started
 * @property {string | null} finished
 * @property {string | null} reported
 * @property {string} phase
 * @property {string} reason
 * @property {string} message
 * @property {number | null} percent
 * @property {number | null} eta Seconds, as of `reported`.
 * @property {number} restarts
 * @property {string} runtime
 * @property {number | null} nodes
 * @property {boolean} deleting
 * @property {string | null} queue
 * @property {Record<string, string>} labels
 * @property {Metric | null} metric
 */

/** @typedef {{state: string, message: string | null}} ClusterState */
/** @typedef {{cursor: string, reset: boolean, cluster: ClusterState, jobs: Job[], removed: string[]}} JobChanges */
/** @typedef {{name: string, points: [time: number, value: Value][]}} Sparkline */

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {string} role Such as `loss` or `counter`.
 * @property {"lower" | "higher" | null} better
 * @property {[time: number, value: Value, step: Value | null][]} points
 */

/**
 * @typedef {object} Curves
 * @property {Series[]} series
 * @property {string[]} featured
 * @property {number[]} restarts
 * @property {{cause: string | null}[]} restartCauses One for each restart.
 * @property {number | null} start
 * @property {string | null} note Why no curves are stored.
 * @property {Problem | null} problem
 */

/**
 * @typedef {object} Attempt
 * @property {number} number
 * @property {string} [startTime]
 * @property {string} [endTime]
 * @property {string} [reason]
 * @property {string} [kind]
 * @property {string} [pod]
 * @property {string} [node]
 * @property {string} [message]
 * @property {number} [progressPercentage]
 * @property {number} [lostSeconds]
 */

/**
 * @typedef {object} Why
 * @property {string} message
 * @property {string} meaning
 * @property {string} advice
 * @property {string[]} facts
 * @property {string | null} podSummary
 * @property {{name: string, state: string, detail: string}[]} pods
 * @property {string | null} traceback
 * @property {string | null} stacks
 * @property {string[]} unavailable
 * @property {number | null} lostSeconds
 * @property {number | null} goodput
 * @property {Attempt[]} attempts
 */

/**
 * @typedef {object} Pod
 * @property {string} name
 * @property {string} position Such as `node-1`.
 * @property {number | null} rank
 * @property {string | null} node
 * @property {string} phase
 * @property {number} restarts
 * @property {string | null} created
 * @property {string[]} containers
 * @property {string | null} state Its trouble, if it has any.
 * @property {string | null} detail
 * @property {boolean} blamed
 */

/** @typedef {{time: string, type: string, object: string, reason: string, message: string, count: number}} JobEvent */

/**
 * @typedef {object} Kept What the controller kept of a failed attempt.
 * @property {number} number
 * @property {string | null} reason
 * @property {string} pod
 * @property {string | null} position
 * @property {string | null} stacks
 * @property {string | null} log
 */

/** @typedef {{startingSeconds: number, trainingSeconds: number, lostSeconds: number}} TimeSpent */

/**
 * @typedef {object} Detail
 * @property {Job} job
 * @property {Metric[]} metrics
 * @property {Why} why
 * @property {TimeSpent | null} time
 * @property {Part<Pod>} pods
 * @property {Part<JobEvent>} events
 * @property {Part<Kept>} kept
 * @property {{suspend: boolean, resume: boolean, warning: string | null}} actions
 */

/** @typedef {{message: string, warning: string | null, created: JobName | null}} Outcome */
/** @typedef {{job: Job, curves: Curves, values: Record<string, {last: Value, best: Value | null}>}} Run */
/** @typedef {{path: string, values: (string | null)[], hidden: boolean}} Difference */

/**
 * @typedef {object} Comparison
 * @property {Run[]} runs
 * @property {{job: string, problem: Problem}[]} missing
 * @property {string[]} metrics
 * @property {Difference[]} differences
 */

export {};

// Numbers and times, as people read them.

/** @import { Job, Value } from "./types.js" */

export const NONE = "–";

const UNITS = /** @type {const} */ ([
  ["d", 86400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
]);

/**
 * In its two largest units, as in `3h 5m`.
 * @param {number} seconds
 * @param {number} [units]
 */
export function span(seconds, units = 2) {
  let left = Math.max(0, Math.round(seconds));
  const first = UNITS.findIndex(([, size]) => left >= size);
  if (first < 0) return "0s";
  const parts = UNITS.slice(first, first + units).map(([unit, size]) => {
    const amount = Math.floor(left / size);
    left -= amount * size;
    return amount ? `${amount}${unit}` : "";
  });
  return parts.filter(Boolean).join(" ");
}

/** @param {string} start @param {string | null} [end] Now, if it is absent. */
export const secondsBetween = (start, end) => ((end ? Date.parse(end) : Date.now()) - Date.parse(start)) / 1000;
/** @param {string} time */
export const age = (time) => span(secondsBetween(time), 1);

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

/** @param {string | number} time */
export const moment = (time) => formatted(MOMENT, new Date(time));
/** @param {string | number} time */
export const clock = (time) => formatted(CLOCK, new Date(time));

/**
 * An edited record can hold a time that `Date` can't.
 * @param {Intl.DateTimeFormat} format
 * @param {Date} date
 */
export const formatted = (format, date) => (Number.isNaN(date.getTime()) ? NONE : format.format(date));

/** @param {number} amount */
export const count = (amount) => amount.toLocaleString("en-US");
/** @param {number} amount @param {string} noun */
export const plural = (amount, noun) => `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** @param {Value} value @param {number} [digits] */
export function number(value, digits = 4) {
  const amount = Number(value);
  if (!Number.isFinite(amount)) return String(amount).replace("Infinity", "∞");
  const size = Math.abs(amount);
  if (size !== 0 && (size < 1e-3 || size >= 1e9)) return amount.toExponential(digits - 1).replace(/\.?0*e\+?/, "e");
  // No digit before the point is rounded away.
  return size >= 10 ** digits
    ? count(Math.round(amount))
    : amount.toLocaleString("en-US", { maximumSignificantDigits: digits });
}

/**
 * A report's value may be any text.
 * @param {string} text
 */
export const isNumeric = (text) => text.trim() !== "" && Number.isFinite(Number(text));
/** @param {string} text */
export const reported = (text) => (isNumeric(text) ? number(text) : text.replace(/^nan$/, "NaN"));

/**
 * The trainer's estimate, less the time since it was made.
 * @param {Job} job
 */
export function secondsLeft(job) {
  return job.eta === null ? null : job.eta - (job.reported ? Math.max(0, secondsBetween(job.reported)) : 0);
}

/** @param {Job} job */
export function eta(job) {
  const left = secondsLeft(job);
  if (left === null) return NONE;
  return left > 0 ? span(left) : "due";
}

/** Puts `run-2` before `run-10`. */
export const byName = new Intl.Collator("en", { numeric: true }).compare;

// Sorting by a column. The address has its name, after a minus if the order descends.

import { h } from "../base/dom.js";
import { byName } from "../base/format.js";
import { change, param } from "../base/route.js";
import { icon } from "./icons.js";

/** @template T */
export class Sorting {
  #parameter;
  #keys;
  #usual;

  /**
   * @param {string} parameter
   * @param {string} usual
   * @param {Record<string, (item: T) => string | number | null>} keys
   */
  constructor(parameter, usual, keys) {
    this.#parameter = parameter;
    this.#usual = usual;
    this.#keys = new Map(Object.entries(keys));
  }

  get #chosen() {
    const wanted = param(this.#parameter);
    const column = wanted.replace(/^-/, "");
    return this.#keys.has(column) ? { column, descends: wanted !== column } : { column: this.#usual, descends: false };
  }

  /**
   * Items without a value come last in either direction, and ties keep their order.
   * @param {T[]} items
   */
  sorted(items) {
    const { column, descends } = this.#chosen;
    const keyed = items.map((item) => ({ item, key: this.#keys.get(column)?.(item) ?? null }));
    keyed.sort(({ key: a }, { key: b }) => {
      if (a === null || b === null) return Number(a === null) - Number(b === null);
      const order = typeof a === "number" && typeof b === "number" ? a - b : byName(String(a), String(b));
      return descends ? -order : order;
    });
    return keyed.map(({ item }) => item);
  }

  /**
   * @param {string} column It is the cell's class too.
   * @param {string} label
   */
  heading(column, label) {
    const { column: chosen, descends } = this.#chosen;
    const isChosen = column === chosen;
    const onclick = () => change({ [this.#parameter]: isChosen && !descends ? `-${column}` : column });
    const direction = descends ? "descending" : "ascending";
    const control = h("button", { type: "button", onclick }, label, isChosen && icon(descends ? "down" : "up"));
    return h("div", { role: "columnheader", class: column, "aria-sort": isChosen ? direction : null }, control);
  }
}

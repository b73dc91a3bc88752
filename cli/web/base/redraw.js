// Whatever changes state asks for a redraw. Requests made together are served once.

let draw = () => {};
let isDue = false;

/** @param {() => void} drawPage */
export function onRedraw(drawPage) {
  draw = drawPage;
}

export function redraw() {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    draw();
  });
}

/** Remembers the last result, for work that most redraws needn't repeat. @template T */
export class Memo {
  /** @type {{inputs: unknown[], result: T} | undefined} */
  #last;

  /** @param {unknown[]} inputs @param {() => T} compute */
  get(inputs, compute) {
    if (!this.#last || inputs.some((input, index) => input !== this.#last?.inputs[index])) {
      this.#last = { inputs, result: compute() };
    }
    return this.#last.result;
  }
}

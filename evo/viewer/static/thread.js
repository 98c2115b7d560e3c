// A worker, and the questions that wait for it.

const GRACE_MS = 200; // An answer that is no longer wanted may take this much longer, before its worker is ended.

export class Thread {
  #worker = null;
  #waiting = [];
  #current = null;
  #deadline = 0;

  /** Return the worker's answer. Errors keep their `name`. */
  ask(question, fields, signal = undefined) {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const job = { message: { question, fields }, resolve, reject };
      const abort = () => this.#abort(job, signal.reason);
      signal?.addEventListener("abort", abort);
      job.release = () => signal?.removeEventListener("abort", abort);
      this.#waiting.push(job);
      this.#next();
    });
  }

  #next() {
    if (this.#current || !this.#waiting.length) return;
    this.#current = this.#waiting.shift();
    if (!this.#worker) {
      this.#worker = new Worker(new URL("engine/worker.js", import.meta.url), { type: "module" });
      this.#worker.onmessage = ({ data }) => this.#finish(data);
      this.#worker.onerror = (event) => {
        event.preventDefault();
        this.#end({ name: "Unreachable" });
      };
    }
    this.#worker.postMessage(this.#current.message);
  }

  #finish({ answer, error }) {
    const job = this.#current;
    clearTimeout(this.#deadline);
    this.#current = null;
    job.release();
    if (error) job.reject(Object.assign(new Error(), error));
    else job.resolve(answer);
    // A worker never tries a module again that it could not load, so a new one must.
    if (error?.name === "Unreachable") this.#dismiss();
    this.#next();
  }

  #abort(job, reason) {
    job.reject(reason);
    this.#waiting = this.#waiting.filter((other) => other !== job);
    if (job === this.#current) this.#deadline = setTimeout(() => this.#end({ name: "AbortError" }), GRACE_MS);
  }

  #end(error) {
    this.#dismiss();
    if (this.#current) this.#finish({ error });
  }

  #dismiss() {
    if (!this.#worker) return;
    this.#worker.onmessage = this.#worker.onerror = null;
    this.#worker.terminate();
    this.#worker = null;
  }
}

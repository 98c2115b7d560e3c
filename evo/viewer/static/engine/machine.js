// One compiled entry point of evo/viewer/web/entry_points.py, with its arguments laid out in its own memory.
import { readBytes, readNumbers } from "./files.js";
import { importsOf } from "./imports.js";

const PAGE = 65536;
const STACK_BYTES = 16 * PAGE;
const ALIGNMENT = 64;
const SUCCESS = 0;

export class Machine {
  #memory = new WebAssembly.Memory({ initial: 1 });
  #top = 0;
  #addresses = {};
  #words = [];
  #dispatch = null;
  #result = 0;

  static async start(bundle) {
    const { blocks, words, places } = bundle.arguments;
    const [code, ...contents] = await Promise.all([readBytes(bundle.module), ...blocks.map(({ file }) => file && readNumbers(file))]);
    const module = await WebAssembly.compile(code);
    const machine = new Machine();
    // The module's constants lie at the start, and are no longer than it is. The stack grows down to them.
    machine.#reserve(code.length + PAGE + STACK_BYTES);
    const stackTop = machine.#top;
    machine.#result = machine.#reserve(ALIGNMENT);
    const starts = blocks.map(({ size }) => machine.#reserve(size));
    const addressOf = ({ block, offset }) => starts[block] + offset;
    contents.forEach((bytes, block) => bytes && new Uint8Array(machine.#memory.buffer).set(bytes, starts[block]));
    for (const [name, place] of Object.entries(places)) machine.#addresses[name] = addressOf(place);
    machine.#words = words.map((word) => ("block" in word ? addressOf(word) : "long" in word ? BigInt(word.long) : Number(word.number)));
    const imports = importsOf(module, machine.#memory, stackTop, (size) => machine.#reserve(size));
    machine.#dispatch = (await WebAssembly.instantiate(module, imports)).exports.dispatch;
    return machine;
  }

  /** Call the kernel, and return its result. */
  dispatch(opcode, argument = 0) {
    const status = this.#dispatch(this.#result, this.#result + 8, BigInt(opcode), BigInt(argument), ...this.#words);
    if (status !== SUCCESS) throw new Error("a kernel has raised an error. python -m evo.check shows which");
    return new Int32Array(this.#memory.buffer, this.#result, 1)[0];
  }

  /** Return a view of an argument. It holds until the next call, which may move the memory. */
  view(name, Kind, length) {
    return new Kind(this.#memory.buffer, this.#addresses[name], length);
  }

  put(name, bytes) {
    this.view(name, Uint8Array, bytes.length).set(bytes);
  }

  #reserve(size) {
    const address = this.#top;
    this.#top += Math.ceil(size / ALIGNMENT) * ALIGNMENT + ALIGNMENT;
    const lacking = this.#top - this.#memory.buffer.byteLength;
    if (lacking > 0) this.#memory.grow(Math.ceil(lacking / PAGE));
    return address;
  }
}

// What a compiled routine takes from outside. evo/web/compiler.py refuses one that needs more.

const MATHS = {
  ...Object.fromEntries(Object.getOwnPropertyNames(Math).map((name) => [name, Math[name]])),
  exp2: (power) => 2 ** power,
  fmod: (one, other) => one % other,
  fmax: (one, other) => (one > other || Number.isNaN(other) ? one : other),
  fmin: (one, other) => (one < other || Number.isNaN(other) ? one : other),
  ldexp: (value, power) => value * 2 ** power,
  pow: (base, power) => (Math.abs(base) === 1 && !Number.isFinite(power) ? 1 : base ** power),
};
// Numba's record of an allocation, with pointers of 4 bytes.
const INFO = { size: 64, references: 0, data: 16, length: 24 };

/** Return the imports of a module. `reserve(size)` gives the address of memory that is new. */
export function importsOf(module, memory, stackTop, reserve) {
  const env = {
    __linear_memory: memory,
    __stack_pointer: new WebAssembly.Global({ value: "i32", mutable: true }, stackTop),
    __indirect_function_table: new WebAssembly.Table({ element: "anyfunc", initial: 64 }),
    ...allocator(memory, reserve),
  };
  // C has each function twice, and that for float32 ends in an f.
  for (const { name } of WebAssembly.Module.imports(module)) env[name] ??= MATHS[name] ?? MATHS[name.slice(0, -1)];
  return { env };
}

/** Return the two functions by which a user's kernels make and drop arrays. */
function allocator(memory, reserve) {
  const free = new Map(); // The addresses that can be used again, by their room.
  const roomFor = (size) => 2 ** Math.ceil(Math.log2(INFO.size + Number(size)));
  return {
    NRT_MemInfo_alloc_aligned(size) {
      const info = free.get(roomFor(size))?.pop() ?? reserve(roomFor(size));
      const view = new DataView(memory.buffer, info);
      view.setBigInt64(INFO.references, 1n, true);
      view.setUint32(INFO.data, info + INFO.size, true);
      view.setBigInt64(INFO.length, size, true);
      return info;
    },
    NRT_MemInfo_call_dtor(info) {
      const room = roomFor(new DataView(memory.buffer, info).getBigInt64(INFO.length, true));
      if (!free.has(room)) free.set(room, []);
      free.get(room).push(info);
    },
  };
}

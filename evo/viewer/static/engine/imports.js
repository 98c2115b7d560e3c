// What a compiled entry point takes from outside. evo/viewer/web/compiler.py refuses one that needs more.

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
    numba_attempt_nocopy_reshape: (...given) => writeStrides(memory, ...given.slice(3)),
  };
  // C has each function twice, and that for float32 ends in an f.
  for (const { name } of WebAssembly.Module.imports(module)) env[name] ??= MATHS[name] ?? MATHS[name.slice(0, -1)];
  return { env };
}

/** Return the functions by which a user's kernels make and drop arrays. */
function allocator(memory, reserve) {
  const free = new Map(); // The addresses that can be used again, by their room.
  const rooms = new Map();
  const allocate = (size) => {
    const room = 2 ** Math.ceil(Math.log2(Number(size) + 1));
    const address = free.get(room)?.pop() ?? reserve(room);
    rooms.set(address, room);
    return address;
  };
  const release = (address) => {
    const room = rooms.get(address);
    if (!free.has(room)) free.set(room, []);
    free.get(room).push(address);
  };
  const newArray = (size) => {
    const info = allocate(INFO.size + Number(size));
    const view = new DataView(memory.buffer, info);
    view.setBigInt64(INFO.references, 1n, true);
    view.setUint32(INFO.data, info + INFO.size, true);
    view.setBigInt64(INFO.length, size, true);
    return info;
  };
  return {
    NRT_Allocate: allocate,
    NRT_Free: release,
    NRT_MemInfo_alloc: newArray,
    NRT_MemInfo_alloc_aligned: newArray,
    NRT_MemInfo_call_dtor: release,
  };
}

/** Write the strides for a new shape, and return 1 for success. Numba only reshapes arrays that have no gaps. */
function writeStrides(memory, axes, shapeAt, stridesAt, itemSize, isFortranOrder) {
  const [shape, strides] = [shapeAt, stridesAt].map((address) => new BigInt64Array(memory.buffer, address, Number(axes)));
  let stride = itemSize;
  for (const axis of isFortranOrder ? shape.keys() : [...shape.keys()].reverse()) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return 1;
}

// Numpy's records and arrays, as views of bytes. Types are as evo/viewer/web/layout.py describes them.
import { fail, placeOf, Slice, Tuple, tuple } from "./collections.js";

const whole = (name) => ({
  read: (view, at) => BigInt(view[`get${name}`](at, true)),
  write: (view, at, value) => view[`set${name}`](at, name.startsWith("Big") ? toInt(value) : Number(toInt(value)), true),
});
const real = (name) => ({
  read: (view, at) => view[`get${name}`](at, true),
  write: (view, at, value) => view[`set${name}`](at, Number(value), true),
});
const NUMBERS = {
  b1: { read: (view, at) => view.getUint8(at) !== 0, write: (view, at, value) => view.setUint8(at, value ? 1 : 0) },
  i1: whole("Int8"),
  i2: whole("Int16"),
  i4: whole("Int32"),
  i8: whole("BigInt64"),
  u1: whole("Uint8"),
  u2: whole("Uint16"),
  u4: whole("Uint32"),
  u8: whole("BigUint64"),
  f4: real("Float32"),
  f8: real("Float64"),
};

export function toInt(value) {
  return BigInt(typeof value === "number" ? Math.trunc(value) : value);
}

const sizeOf = (type) => type.size ?? Number(type[1]);
const product = (sizes) => sizes.reduce((all, size) => all * size, 1);
const viewOf = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** Return what lies at a place: a number, a record, or with a shape an array. */
function read(type, view, offset, shape = [], strides = undefined) {
  if (shape.length) return new NdArray(type, view, offset, shape, strides);
  return type.fields ? new Record(type, view, offset) : NUMBERS[type].read(view, offset);
}

function write(type, view, offset, shape, strides, value) {
  if (shape.length) return new NdArray(type, view, offset, shape, strides).fill(value);
  if (!type.fields) return NUMBERS[type].write(view, offset, value);
  const target = new Record(type, view, offset);
  if (value instanceof Record) return target.bytes.set(value.bytes);
  Object.keys(type.fields).forEach((name, place) => target.set(name, Array.isArray(value) ? value[place] : value));
}

export class Record {
  constructor(type, view, offset = 0) {
    Object.assign(this, { type, view, offset });
  }

  static of(type, bytes) {
    return new Record(type, viewOf(bytes));
  }

  get bytes() {
    return new Uint8Array(this.view.buffer, this.view.byteOffset + this.offset, this.type.size);
  }

  get(name) {
    const { type, offset, shape } = this.#field(name);
    return read(type, this.view, this.offset + offset, shape);
  }

  set(name, value) {
    const { type, offset, shape } = this.#field(name);
    write(type, this.view, this.offset + offset, shape, undefined, value);
  }

  #field(name) {
    return Object.hasOwn(this.type.fields, name) ? this.type.fields[name] : fail(`the record has no field ${name}`);
  }
}

export class NdArray {
  constructor(type, view, offset, shape, strides = shape.map((_, axis) => sizeOf(type) * product(shape.slice(axis + 1)))) {
    Object.assign(this, { type, view, offset, shape, strides });
  }

  /** Return a new array of numbers, from nested lists or another array. */
  static from(values) {
    const nested = listed(values);
    const shape = [...(values.shape ?? [])]; // The lists of an empty array no longer have its shape.
    for (let inner = values.shape ? null : nested; Array.isArray(inner); inner = inner[0]) shape.push(inner.length);
    const kinds = new Set(nested.flat(Infinity).map((value) => typeof value));
    const type = values.type ?? (kinds.has("number") ? "f8" : kinds.has("boolean") && kinds.size === 1 ? "b1" : "i8");
    return array(type, shape, new Uint8Array(sizeOf(type) * product(shape))).fill(nested);
  }

  get length() {
    return this.shape[0];
  }

  get size() {
    return product(this.shape);
  }

  get T() {
    return new NdArray(this.type, this.view, this.offset, this.shape.toReversed(), this.strides.toReversed());
  }

  *[Symbol.iterator]() {
    const [shape, strides] = [this.shape.slice(1), this.strides.slice(1)];
    for (let row = 0; row < this.length; row++) yield read(this.type, this.view, this.offset + row * this.strides[0], shape, strides);
  }

  get(index) {
    if (typeof index === "string") return this.#column(index);
    if (!isSelection(index)) return read(this.type, this.view, ...this.#locate(index));
    const axesPicked = index instanceof Tuple ? index.length : index.type === "b1" ? index.shape.length : 1;
    const places = this.#selected(index);
    return NdArray.from(places.map((place) => this.get(place))).reshape([places.length, ...this.shape.slice(axesPicked)]);
  }

  set(index, value) {
    if (typeof index === "string") this.#column(index).fill(value);
    else if (isSelection(index)) this.#selected(index).forEach((place, n) => this.set(place, value?.length ? listed(value)[n] : value));
    else write(this.type, this.view, ...this.#locate(index), value);
  }

  /** Give every item a value. One with fewer axes is repeated along the first ones. */
  fill(values) {
    if (!this.size) return this;
    const nested = listed(values);
    const isRepeated = depthOf(nested) - (this.type.fields && depthOf(nested) ? 1 : 0) < this.shape.length;
    if (!isRepeated && nested.length !== this.length) fail(`${nested.length} values do not fit ${this.length} places`);
    for (let row = 0; row < this.length; row++) this.set(BigInt(row), isRepeated ? nested : nested[row]);
    return this;
  }

  /** Return all items in one list, row by row. */
  flat() {
    return listed(this).flat(this.shape.length - 1);
  }

  /** Return each item's place, in the order of `flat`. */
  places() {
    const longer = (starts, size) => starts.flatMap((start) => Array.from({ length: size }, (_, last) => [...start, BigInt(last)]));
    return this.shape.reduce(longer, [[]]).map(tuple);
  }

  reshape(sizes) {
    const shape = sizes.map((size) => (size < 0 ? Math.abs(this.size / product(sizes)) : size));
    if (product(shape) !== this.size) fail(`${this.size} items do not fit the shape (${sizes})`);
    const isInOrder = `${new NdArray(this.type, null, 0, this.shape).strides}` === `${this.strides}`;
    const source = isInOrder ? this : NdArray.from(this);
    return new NdArray(this.type, source.view, source.offset, shape);
  }

  #column(name) {
    const { type, offset, shape } = this.type.fields?.[name] ?? fail(`the array has no field ${name}`);
    const inner = new NdArray(type, null, 0, shape).strides;
    return new NdArray(type, this.view, this.offset + offset, [...this.shape, ...shape], [...this.strides, ...inner]);
  }

  /** Return the places that a mask picks, or a list of indices, or one for each of the first axes. */
  #selected(index) {
    if (index instanceof Tuple) {
      const lists = listed(index);
      return lists.find(Array.isArray).map((_, place) => tuple(lists.map((one) => (Array.isArray(one) ? one[place] : one))));
    }
    if (index.type !== "b1") return listed(index);
    const isPicked = index.flat();
    return index.places().filter((_, place) => isPicked[place]);
  }

  #locate(index) {
    const parts = index instanceof Tuple ? index : [index];
    if (parts.length > this.shape.length) fail(`an array of ${this.shape.length} axes got ${parts.length} indices`);
    const [shape, strides] = [[], []];
    let { offset } = this;
    this.shape.forEach((size, axis) => {
      const part = axis < parts.length ? parts[axis] : ALL;
      if (!(part instanceof Slice)) return void (offset += placeOf(part, size) * this.strides[axis]);
      const { first, count } = part.within(size);
      offset += first * this.strides[axis];
      shape.push(count);
      strides.push(part.step * this.strides[axis]);
    });
    return [offset, shape, strides];
  }
}

const ALL = new Slice(null, null, null);
const isSelection = (index) => (index instanceof Tuple ? index.some(isSelection) : index instanceof NdArray || Array.isArray(index));
const depthOf = (nested) => (Array.isArray(nested) ? 1 + depthOf(nested[0]) : 0);

/** Return arrays and tuples as nested lists, and anything else as it is. */
export function listed(value) {
  return value instanceof NdArray || Array.isArray(value) ? Array.from(value, listed) : value;
}

/** Apply a function of numbers to each item. Operands with fewer axes are repeated. */
export function itemwise(operation, ...operands) {
  const apply = (values) => {
    const depth = Math.max(...values.map(depthOf));
    if (!depth) return operation(...values);
    const length = Math.max(...values.map((value) => (depthOf(value) === depth ? value.length : 0)));
    const row = (value, place) => (depthOf(value) < depth ? value : value[value.length === 1 ? 0 : place]);
    return Array.from({ length }, (_, place) => apply(values.map((value) => row(value, place))));
  };
  const empty = operands.find((operand) => operand instanceof NdArray && !operand.size);
  if (empty) return array("b1", empty.shape, new Uint8Array()); // With no items, only a mask's type matters.
  const result = apply(operands.map(listed));
  return Array.isArray(result) ? NdArray.from(result) : result;
}

export function bytes(hex) {
  return Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));
}

export function array(type, shape, content) {
  return read(type, viewOf(content.slice()), 0, shape);
}

/** Return a new record. `pieces` has the offset and the bytes of each field that is not zero. */
export function record(type, pieces) {
  const content = new Uint8Array(type.size);
  for (const [offset, piece] of pieces) content.set(piece, offset);
  return Record.of(type, content);
}

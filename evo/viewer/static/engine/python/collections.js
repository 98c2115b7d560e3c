// Python's collections. None is null, an int is a BigInt, a float is a Number, and a list is an Array.

export function fail(message) {
  throw new Error(message);
}

/** A named one also has `kind`: { name, fields, defaults }. */
export class Tuple extends Array {}

export function tuple(items) {
  const made = new Tuple();
  for (const item of items) made.push(item);
  return made;
}

export function named(kind, items, keywords = {}) {
  const made = tuple(items);
  for (let place = items.length; place < kind.fields.length; place++) {
    const field = kind.fields[place];
    const source = Object.hasOwn(keywords, field) ? keywords : kind.defaults;
    made.push(Object.hasOwn(source, field) ? source[field] : fail(`${kind.name} needs its ${field}`));
  }
  made.kind = kind;
  return made;
}

/** Return a text that is the same for values which Python takes for one key. */
function keyOf(value) {
  if (Array.isArray(value)) return `(${value.map(keyOf).join()})`;
  if (typeof value === "string") return JSON.stringify(value);
  return String(typeof value === "boolean" ? Number(value) : value);
}

/** A dict, or a set: that is one whose values are not used. */
export class Table {
  #pairs = new Map();

  constructor(isSet) {
    this.isSet = isSet;
  }

  get length() {
    return this.#pairs.size;
  }

  has(key) {
    return this.#pairs.has(keyOf(key));
  }

  get(key) {
    return this.#pairs.get(keyOf(key))?.[1];
  }

  set(key, value) {
    this.#pairs.set(keyOf(key), tuple([key, value]));
  }

  delete(key) {
    this.#pairs.delete(keyOf(key));
  }

  items() {
    return [...this.#pairs.values()];
  }

  *[Symbol.iterator]() {
    for (const [key] of this.#pairs.values()) yield key;
  }
}

export function dict(pairs) {
  const made = new Table(false);
  for (const [key, value] of pairs instanceof Table ? pairs.items() : pairs) made.set(key, value);
  return made;
}

export function set(items) {
  const made = new Table(true);
  for (const item of items) made.set(item, null);
  return made;
}

export function each(value) {
  return value?.[Symbol.iterator] ? value : fail(`${value} cannot be iterated over`);
}

/** Return an iterator that, as in Python, goes on after a loop over it was left. */
export function iterator(items) {
  const source = each(items)[Symbol.iterator]();
  const made = { next: () => source.next(), [Symbol.iterator]: () => made };
  return made;
}

/** Return the values for `count` targets, of which the one at `star` takes all that are left over. */
export function unpack(value, count, star) {
  const items = [...each(value)];
  if (star < 0 ? items.length !== count : items.length < count - 1) fail(`${items.length} values cannot be unpacked into ${count}`);
  if (star >= 0) items.splice(star, 0, items.splice(star, items.length - count + 1));
  return items;
}

export class Slice {
  constructor(start, stop, step) {
    Object.assign(this, { start, stop, step: Number(step ?? 1) || fail("a slice's step cannot be 0") });
  }

  /** Return where it begins in a sequence of some length, and how many items it takes. */
  within(length) {
    const [least, most] = this.step > 0 ? [0, length] : [-1, length - 1];
    const place = (end) => Math.min(Math.max(Number(end) + (end < 0 ? length : 0), least), most);
    const [from, to] = this.step > 0 ? [least, most] : [most, least];
    const first = this.start === null ? from : place(this.start);
    const last = this.stop === null ? to : place(this.stop);
    return { first, count: Math.max(Math.ceil((last - first) / this.step), 0) };
  }
}

export function slice(start, stop, step) {
  return new Slice(start, stop, step);
}

/** Return an index from 0, for one that may count from the end. */
export function placeOf(index, length) {
  if (typeof index !== "bigint" && typeof index !== "boolean") fail(`${index} cannot be an index`);
  const place = Number(index) + (index < 0 ? length : 0);
  return place >= 0 && place < length ? place : fail(`the index ${index} is out of range`);
}

// The functions and methods of evo/viewer/web/translator/library.py. Each takes its arguments as an array, and then its keywords.
import { itemwise, listed, NdArray, toInt } from "./arrays.js";
import { dict, each, fail, iterator, placeOf, set, Table, tuple } from "./collections.js";
import { equal, less, operators, truth } from "./operators.js";
import { fixed, format, text } from "./text.js";

const list = (items) => [...each(items)];
const same = (value) => value;
const absolute = (value) => (value < 0 ? -value : value);
const total = (items, start = 0n) => items.reduce((sum, value) => operators.Add(sum, value), start);
const mapValues = (table, change) => Object.fromEntries(Object.entries(table).map(([name, value]) => [name, change(value)]));

function* range(start, stop, step = 1n) {
  if (stop === undefined) [start, stop] = [0n, start];
  for (let value = BigInt(start); step > 0 ? value < stop : value > stop; value += step) yield value;
}

function* zip(collections) {
  const sources = collections.map(iterator);
  while (sources.length) {
    const steps = sources.map((source) => source.next());
    if (steps.some((step) => step.done)) return;
    yield tuple(steps.map((step) => step.value));
  }
}

/** Return `max` or `min`. Of equal items, the first wins. */
function extreme(beats) {
  return (given, { key = same, default: otherwise } = {}) => {
    const items = given.length === 1 ? list(given[0]) : given;
    if (!items.length) return otherwise === undefined ? fail("an empty sequence has no extreme") : otherwise;
    return items.reduce((best, value) => (beats(key(value), key(best)) ? value : best));
  };
}

function sort(items, { key = same, reverse = false }) {
  const order = (one, other) => (less(key(one), key(other)) ? -1 : Number(less(key(other), key(one))));
  return items.sort(truth(reverse) ? (one, other) => order(other, one) : order);
}

function round([value, decimals = null]) {
  const digits = Number(decimals ?? 0);
  if (typeof value !== "number" && digits >= 0) return BigInt(value);
  const unit = 10 ** Math.max(-digits, 0);
  const rounded = Math.sign(Number(value)) * Number(fixed(Math.abs(Number(value)) / unit, Math.max(digits, 0))) * unit;
  return decimals === null || typeof value !== "number" ? BigInt(rounded) : rounded;
}

export const builtins = {
  abs: ([value]) => itemwise(absolute, value),
  all: ([items]) => list(items).every(truth),
  any: ([items]) => list(items).some(truth),
  bool: ([value = false]) => truth(value),
  chr: ([code]) => String.fromCodePoint(Number(code)),
  dict: ([pairs = []]) => dict(pairs),
  divmod: ([one, other]) => tuple([operators.FloorDiv(one, other), operators.Mod(one, other)]),
  enumerate: ([items, first = 0n], { start = first }) => iterator(list(items).map((value, place) => tuple([start + BigInt(place), value]))),
  filter: ([keeps, items]) => iterator(list(items).filter((value) => truth((keeps ?? same)(value)))),
  float: ([value]) => Number(value),
  format: ([value, form = ""]) => format(value, form),
  int: ([value]) => toInt(value),
  iter: ([items]) => iterator(items),
  len: ([items]) => BigInt(typeof items === "string" ? [...items].length : items.length),
  list: ([items = []]) => list(items),
  map: ([change, items]) => iterator(list(items).map((value) => change(value))),
  max: extreme((one, other) => less(other, one)),
  min: extreme(less),
  next: ([source, otherwise]) => {
    const { done, value } = source.next();
    return !done ? value : otherwise === undefined ? fail("the iterator has ended") : otherwise;
  },
  ord: ([sign]) => BigInt(sign.codePointAt(0)),
  range: (ends) => tuple(range(...ends)),
  reversed: ([items]) => iterator(list(items).reverse()),
  round,
  set: ([items = []]) => set(each(items)),
  sorted: ([items], keywords) => sort(list(items), keywords),
  str: ([value = ""]) => text(value),
  sum: ([items, start]) => total(list(items), start),
  tuple: ([items = []]) => tuple(each(items)),
  zip: (collections) => iterator(zip(collections)),
};

const { acos, asin, atan, atan2, cos, exp, hypot, log, log10, log2, sin, sqrt, tan, tanh } = Math;
const ON_FLOATS = {
  ...{ acos, asin, atan, atan2, cos, exp, hypot, log, log10, log2, sin, sqrt, tan, tanh },
  ceil: (value) => BigInt(Math.ceil(value)),
  degrees: (angle) => angle * (180 / Math.PI),
  floor: (value) => BigInt(Math.floor(value)),
  isinf: (value) => Math.abs(value) === Infinity,
  isnan: Number.isNaN,
  radians: (angle) => angle * (Math.PI / 180),
};
export const math = mapValues(ON_FLOATS, (compute) => (given) => compute(...given.map(Number)));

const asArray = (values) => (values instanceof NdArray ? values : NdArray.from(values));
const flat = (values) => [listed(values)].flat(Infinity);
const placeOfThe = (pick) => (values) => BigInt(flat(values).indexOf(pick([flat(values)])));
const eachItem = (compute) => ([values]) => itemwise((value) => compute([value]), values);

function truePlaces(values) {
  const items = flat(values);
  return asArray(values).places().filter((_, place) => truth(items[place]));
}

/** What an array has as methods, and numpy also as functions. */
const OF_ALL_ITEMS = {
  all: (values) => flat(values).every(truth),
  any: (values) => flat(values).some(truth),
  argmax: placeOfThe(builtins.max),
  argmin: placeOfThe(builtins.min),
  max: (values) => builtins.max([flat(values)]),
  min: (values) => builtins.min([flat(values)]),
  nonzero: (values) => tuple(asArray(values).shape.map((_, axis) => NdArray.from(truePlaces(values).map((place) => place[axis])))),
  sum: (values) => total(flat(values)),
};

export const numpy = {
  ...mapValues(OF_ALL_ITEMS, (compute) => ([values]) => compute(values)),
  ...mapValues({ cos: math.cos, isnan: math.isnan, sin: math.sin, sqrt: math.sqrt, float64: builtins.float }, eachItem),
  abs: builtins.abs,
  argwhere: ([values]) => NdArray.from(truePlaces(values)).reshape([-1, asArray(values).shape.length]),
  array: ([values]) => NdArray.from(values),
  clip: (given) => itemwise((value, low, high) => builtins.min([builtins.max([value, low ?? value]), high ?? Infinity]), ...given),
  count_nonzero: ([values]) => BigInt(flat(values).filter(truth).length),
  flatnonzero: ([values]) => OF_ALL_ITEMS.nonzero(flat(values))[0],
  float32: eachItem(([value]) => Math.fround(Number(value))),
  int64: eachItem(([value]) => BigInt.asIntN(64, toInt(value))),
  maximum: (given) => itemwise((...pair) => builtins.max(pair), ...given),
  minimum: (given) => itemwise((...pair) => builtins.min(pair), ...given),
  ndenumerate: ([values]) => builtins.zip([asArray(values).places(), flat(values)]),
  uint64: eachItem(([value]) => BigInt.asUintN(64, toInt(value))),
  where: (given) => (given.length === 1 ? numpy.nonzero(given) : itemwise((test, yes, no) => (truth(test) ? yes : no), ...given)),
};

/** Each takes its owner, its arguments and its keywords. One that returns nothing gives None. */
const METHODS = {
  ...OF_ALL_ITEMS,
  add: (table, [key]) => table.set(key, null),
  append: (items, [value]) => void items.push(value),
  astype: (values, [convert]) => itemwise(convert, values),
  bit_count: (value) => BigInt(absolute(value).toString(2).replaceAll("0", "").length),
  bit_length: (value) => BigInt(value ? absolute(value).toString(2).length : 0),
  capitalize: (words) => words.slice(0, 1).toUpperCase() + words.slice(1).toLowerCase(),
  copy: (owner) => (owner instanceof Table ? (owner.isSet ? set : dict)(owner) : owner instanceof NdArray ? NdArray.from(owner) : list(owner)),
  count: (items, [value]) => BigInt(typeof items === "string" ? items.split(value).length - 1 : items.filter((one) => equal(one, value)).length),
  discard: (table, [key]) => table.delete(key),
  extend: (items, [more]) => list(more).forEach((value) => items.push(value)),
  flatten: (values) => NdArray.from(values).reshape([-1]),
  get: (table, [key, otherwise = null]) => (table.has(key) ? table.get(key) : otherwise),
  index: (items, [value]) => {
    const place = typeof items === "string" ? items.indexOf(value) : items.findIndex((one) => equal(one, value));
    return place < 0 ? fail(`${value} is not there`) : BigInt(place);
  },
  insert: (items, [place, value]) => void items.splice(Number(place), 0, value),
  item: (values) => flat(values)[0],
  items: (table) => table.items(),
  join: (separator, [parts]) => list(parts).join(separator),
  keys: list,
  lower: (words) => words.toLowerCase(),
  mean: (values) => operators.Div(total(flat(values)), flat(values).length),
  pop: (owner, [index = -1n]) => {
    if (!(owner instanceof Table)) return owner.splice(placeOf(index, owner.length), 1)[0];
    const value = owner.has(index) ? owner.get(index) : fail(`the key ${index} is missing`);
    owner.delete(index);
    return value;
  },
  ravel: (values) => values.reshape([-1]),
  reshape: (values, sizes) => values.reshape(flat(sizes).map(Number)),
  reverse: (items) => void items.reverse(),
  setdefault: (table, [key, value = null]) => {
    if (!table.has(key)) table.set(key, value);
    return table.get(key);
  },
  sort: (items, _, keywords) => void (items instanceof NdArray ? items.fill(sort(list(items), {})) : sort(items, keywords)),
  strip: (words) => words.trim(),
  tolist: listed,
  upper: (words) => words.toUpperCase(),
  values: (table) => table.items().map(([, value]) => value),
};

export function callMethod(owner, name, given, keywords) {
  return METHODS[name](owner, given, keywords) ?? null;
}

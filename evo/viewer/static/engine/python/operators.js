// Python's operators, by the names that its syntax tree gives them.
import { itemwise, NdArray, Record } from "./arrays.js";
import { each, fail, placeOf, set, Slice, Table, Tuple, tuple } from "./collections.js";

const isWhole = (value) => typeof value === "bigint" || typeof value === "boolean";
const isNumber = (value) => isWhole(value) || typeof value === "number";
const isSet = (value) => value instanceof Table && value.isSet;
const like = (model, items) => (typeof model === "string" ? items.join("") : model instanceof Tuple ? tuple(items) : items);

export function truth(value) {
  if (value instanceof NdArray) return value.size === 1 ? truth(value.flat()[0]) : fail("an array is neither true nor false");
  if (typeof value === "number") return value !== 0;
  return value?.length === undefined || typeof value === "function" ? Boolean(value) : value.length > 0;
}

/** Return an operator: one form for two ints, one for other numbers, and one for anything else. */
function arithmetic(onInts, onFloats = onInts, onOthers = () => undefined) {
  const operate = (one, other) => {
    if (isWhole(one) && isWhole(other)) return onInts(BigInt(one), BigInt(other));
    if (isNumber(one) && isNumber(other)) return onFloats(Number(one), Number(other));
    if (one instanceof NdArray || other instanceof NdArray) return itemwise(operate, one, other);
    return onOthers(one, other) ?? fail(`an operator cannot take ${one} and ${other}`);
  };
  return operate;
}

/** Return `&`, `|` or `^`, which also keep truth values as they are, and combine sets. */
function bitwise(operation) {
  const onBits = (one, other) => Boolean(operation(BigInt(one), BigInt(other)));
  const onSets = (one, other) => (isSet(one) ? set([...one, ...other].filter((key) => onBits(one.has(key), other.has(key)))) : undefined);
  const onRest = arithmetic(operation, () => fail("a float has no bits"), onSets);
  const operate = (one, other) => {
    if (one instanceof NdArray || other instanceof NdArray) return itemwise(operate, one, other);
    return typeof one === "boolean" && typeof other === "boolean" ? onBits(one, other) : onRest(one, other);
  };
  return operate;
}

function remainder(one, other) {
  const rest = one % other;
  return rest && rest < 0 !== other < 0 ? rest + other : rest;
}

function joined(one, other) {
  if (typeof one === "string" && typeof other === "string") return one + other;
  return Array.isArray(one) && Array.isArray(other) ? like(one, [...one, ...other]) : undefined;
}

function repeated(one, other) {
  const [items, times] = isWhole(one) ? [other, one] : [one, other];
  return like(items, Array.from({ length: Math.max(Number(times), 0) }, () => [...each(items)]).flat());
}

export function equal(one, other) {
  if (isNumber(one) && isNumber(other)) return one == other; // Only this form compares 1n with 1.0.
  if (Array.isArray(one) && Array.isArray(other)) {
    const isAlike = one instanceof Tuple === other instanceof Tuple && one.length === other.length;
    return isAlike && one.every((value, place) => equal(value, other[place]));
  }
  if (one instanceof Table && other instanceof Table) {
    return one.length === other.length && [...one].every((key) => other.has(key) && equal(one.get(key), other.get(key)));
  }
  return one === other;
}

export function less(one, other) {
  if (isSet(one)) return one.length < other.length && [...one].every((key) => other.has(key));
  if (!Array.isArray(one)) return one < other;
  const place = one.findIndex((value, at) => at >= other.length || !equal(value, other[at]));
  return place < 0 || place >= other.length ? one.length < other.length : less(one[place], other[place]);
}

function comparison(compare) {
  return (one, other) => (one instanceof NdArray || other instanceof NdArray ? itemwise(compare, one, other) : compare(one, other));
}

function contains(value, collection) {
  if (typeof collection === "string") return collection.includes(value);
  if (collection instanceof Table) return collection.has(value);
  return (collection instanceof NdArray ? collection.flat() : [...each(collection)]).some((one) => equal(one, value));
}

/** Return the first operand whose truth is `wanted`, or else the last. */
function firstThatIs(wanted, operands) {
  for (const operand of operands.slice(0, -1)) {
    const value = operand();
    if (truth(value) === wanted) return value;
  }
  return operands.at(-1)();
}

const floatPower = (one, other) => Number(one) ** Number(other);

export const operators = {
  Add: arithmetic((a, b) => a + b, undefined, joined),
  Sub: arithmetic((a, b) => a - b, undefined, (a, b) => (isSet(a) ? set([...a].filter((key) => !b.has(key))) : undefined)),
  Mult: arithmetic((a, b) => a * b, undefined, repeated),
  Div: arithmetic((a, b) => Number(a) / Number(b)),
  FloorDiv: arithmetic((a, b) => (a - remainder(a, b)) / b, (a, b) => Math.round((a - remainder(a, b)) / b)),
  Mod: arithmetic(remainder),
  Pow: arithmetic((a, b) => (b < 0 ? floatPower(a, b) : a ** b), floatPower),
  LShift: arithmetic((a, b) => a << b),
  RShift: arithmetic((a, b) => a >> b),
  BitAnd: bitwise((a, b) => a & b),
  BitOr: bitwise((a, b) => a | b),
  BitXor: bitwise((a, b) => a ^ b),
  UAdd: (value) => value,
  USub: (value) => operators.Mult(-1n, value),
  Invert: (value) => (value.type === "b1" || typeof value === "boolean" ? itemwise((one) => !one, value) : operators.Sub(-1n, value)),
  Not: (value) => !truth(value),
  And: (...operands) => firstThatIs(false, operands),
  Or: (...operands) => firstThatIs(true, operands),
  Eq: comparison(equal),
  NotEq: comparison((a, b) => !equal(a, b)),
  Lt: comparison(less),
  Gt: comparison((a, b) => less(b, a)),
  LtE: comparison((a, b) => less(a, b) || equal(a, b)),
  GtE: comparison((a, b) => less(b, a) || equal(a, b)),
  Is: (a, b) => a === b,
  IsNot: (a, b) => a !== b,
  In: contains,
  NotIn: (value, collection) => !contains(value, collection),
};

/** Return `a < b <= c` and its like. Each link is an operator, and a function that gives the next operand. */
export function chain(first, ...links) {
  let left = first;
  return links.every(([compare, next]) => truth(compare(left, (left = next()))));
}

/** Return the result of `+=` or its like. A list, a set or an array is itself changed. */
export function inPlace(target, name, value) {
  if (name === "Add" && Array.isArray(target) && !(target instanceof Tuple)) {
    for (const one of [...each(value)]) target.push(one);
    return target;
  }
  const result = operators[name](target, value);
  if (!isSet(target)) return target instanceof NdArray ? target.fill(result) : result;
  for (const key of [...target]) target.delete(key);
  for (const key of result) target.set(key, null);
  return target;
}

export function item(owner, index) {
  if (owner instanceof NdArray || owner instanceof Record) return owner.get(index);
  if (owner instanceof Table) return owner.has(index) ? owner.get(index) : fail(`the key ${index} is missing`);
  const items = typeof owner === "string" ? [...owner] : owner;
  if (!(index instanceof Slice)) return items[placeOf(index, items.length)];
  const { first, count } = index.within(items.length);
  return like(owner, Array.from({ length: count }, (_, place) => items[first + place * index.step]));
}

export function setItem(owner, index, value) {
  if (!Array.isArray(owner)) return owner.set(index, value);
  if (!(index instanceof Slice)) return void (owner[placeOf(index, owner.length)] = value);
  const [{ first, count }, items] = [index.within(owner.length), [...each(value)]];
  if (index.step === 1) owner.splice(first, count, ...items);
  else items.forEach((one, place) => (owner[first + place * index.step] = one));
}

export function changeItem(owner, index, name, value) {
  setItem(owner, index, inPlace(item(owner, index), name, value));
}

const OF_ARRAYS = {
  T: (array) => array.T,
  flat: (array) => array.reshape([-1]),
  ndim: (array) => BigInt(array.shape.length),
  shape: (array) => tuple(array.shape.map(BigInt)),
  size: (array) => BigInt(array.size),
};

export function attribute(owner, name) {
  if (owner instanceof Record) return owner.get(name);
  if (owner instanceof NdArray && Object.hasOwn(OF_ARRAYS, name)) return OF_ARRAYS[name](owner);
  const place = owner?.kind?.fields.indexOf(name) ?? -1;
  return place < 0 ? fail(`${owner} has no attribute ${name}`) : owner[place];
}

export function setAttribute(owner, name, value) {
  if (!(owner instanceof Record)) fail(`the attribute ${name} cannot be set`);
  owner.set(name, value);
}

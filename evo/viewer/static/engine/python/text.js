// Values as text, as Python's `str`, `repr` and `format` write them.
import { NdArray } from "./arrays.js";
import { fail, Table, Tuple } from "./collections.js";

const FORM = /^(?:(.)?([<>^]))?([+ -])?(0)?(\d+)?([,_])?(?:\.(\d+))?([bdeEfFgGosxX%])?$/u;
const BASES = { b: 2, o: 8, x: 16, X: 16 };
const MOST_DIGITS = 100; // What `toFixed` can write.

export function text(value) {
  return typeof value === "string" ? value : repr(value);
}

export function repr(value) {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "string") return `'${value}'`;
  if (typeof value === "number") return format(value, "");
  if (value instanceof NdArray) return `[${Array.from(value, repr).join(" ")}]`;
  if (value instanceof Table) return `{${value.items().map((pair) => Array.from(pair.slice(0, value.isSet ? 1 : 2), repr).join(": ")).join(", ")}}`;
  if (!Array.isArray(value)) return String(value);
  const items = Array.from(value, repr).join(", ");
  return value instanceof Tuple ? `(${items}${value.length === 1 ? "," : ""})` : `[${items}]`;
}

export function format(value, form) {
  if (!form && typeof value !== "number") return text(value);
  const [, fill, align, plus, zero, width = 0, comma, precision, type] = FORM.exec(form) ?? fail(`the format ${form} is not known`);
  const digits = precision === undefined ? undefined : Number(precision);
  if (typeof value === "string") return padded(value.slice(0, digits), Number(width), fill ?? " ", align ?? "<");

  const isNegative = value < 0 || Object.is(value, -0);
  const sign = isNegative ? "-" : plus === "-" ? "" : (plus ?? "");
  const grouped = (size) => (comma ? size.replace(/^\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, comma)) : size);
  let size = unsigned(isNegative ? -value : value, type, digits);
  while (zero && !align && (sign + grouped(size)).length < width) size = `0${size}`;
  return padded(sign + grouped(size), Number(width), fill ?? zero ?? " ", align ?? ">");
}

function padded(words, width, fill, align) {
  const room = Math.max(width - [...words].length, 0);
  const before = { "<": 0, "^": Math.floor(room / 2), ">": room }[align];
  return fill.repeat(before) + words + fill.repeat(room - before);
}

function unsigned(size, type, digits) {
  if (type && type === type.toUpperCase() && type !== "%") return unsigned(size, type.toLowerCase(), digits).toUpperCase();
  if (typeof size !== "number" && (!type || type === "d" || type in BASES)) return BigInt(size).toString(BASES[type]);
  const number = Number(size);
  if (!Number.isFinite(number)) return Number.isNaN(number) ? "nan" : "inf";
  if (type === "f") return fixed(number, digits ?? 6);
  if (type === "%") return `${fixed(100 * number, digits ?? 6)}%`;
  if (type === "e") return scientific(number, digits ?? 6);
  if (type && type !== "g") fail(`a float cannot have the format ${type}`);

  const significant = type ? (digits ?? 6) || 1 : digits;
  const shortest = scientific(number, significant && significant - 1).replace(/(\.\d*?)0*e/, "$1e").replace(".e", "e");
  const exponent = Number(shortest.split("e")[1]);
  if (exponent < -4 || exponent >= (type ? significant : significant ? significant - 1 : 16)) return shortest;
  const plain = String(Number(shortest));
  return type || plain.includes(".") ? plain : `${plain}.0`;
}

/** Write a number of at least 0 with so many decimals. An exact half goes to the even digit. */
export function fixed(size, decimals) {
  if (size >= 1e21) return BigInt(size) + (0).toFixed(decimals).slice(1);
  return evenIfHalf(size.toFixed(MOST_DIGITS), decimals) ?? size.toFixed(decimals);
}

function scientific(size, decimals) {
  const [exact, exponent] = size.toExponential(MOST_DIGITS).split("e");
  const even = decimals === undefined ? null : evenIfHalf(exact, decimals);
  return (even ? `${even}e${exponent}` : size.toExponential(decimals)).replace(/e([+-])(\d)$/, "e$10$2");
}

/** Return the digits cut short, if they end in exactly a half after an even digit. JavaScript would round that up. */
function evenIfHalf(exact, decimals) {
  const end = exact.indexOf(".") + 1 + decimals;
  const kept = exact.slice(0, end).replace(/\.$/, "");
  return /^50*$/.test(exact.slice(end)) && kept.at(-1) % 2 === 0 ? kept : null;
}

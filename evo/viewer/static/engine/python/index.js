// What translated Python calls `py`. evo/viewer/web/translator writes the code that uses it.
export { array, bytes, record } from "./arrays.js";
export { dict, each, fail, iterator, named, set, slice, tuple, unpack } from "./collections.js";
export { builtins, callMethod, math, numpy } from "./library.js";
export { attribute, chain, changeItem, inPlace, item, operators, setAttribute, setItem, truth } from "./operators.js";
export { format, repr, text } from "./text.js";

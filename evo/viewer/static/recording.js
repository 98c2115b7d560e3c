// Reads the frames that evo/exports/recording.py writes.

/** Return a frame or a sprite with its shapes, in place of the runs of their numbers. */
export function withShapes(item, shapes) {
  const own = [];
  for (let run = 0; run < item.shapes.length; run += 2) {
    const first = item.shapes[run];
    own.push(...shapes.slice(first, first + item.shapes[run + 1]));
  }
  return { ...item, shapes: own };
}

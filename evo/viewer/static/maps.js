// The feature maps of a net, as a row of small pictures for each layer.
import { make } from "./dom.js";

const [POSITIVE, NEGATIVE] = [[213, 94, 0], [0, 114, 178]];

/** Return an element for each layer. `shapes` has the channels, height and width of each. */
export function drawMaps(shapes, names, layers) {
  return shapes.map(([channels, height, width], layer) => {
    const values = layers[layer];
    const largest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
    const area = height * width;
    const name = names[layer];
    const pictures = Array.from({ length: values.length / area }, (_, channel) => {
      const canvas = make("canvas", { width, height, role: "img", "aria-label": `${name}, channel ${channel}` });
      const image = new ImageData(width, height);
      values.slice(channel * area, (channel + 1) * area).forEach((value, place) => {
        image.data.set([...(value < 0 ? NEGATIVE : POSITIVE), 255 * Math.sqrt(Math.abs(value) / largest)], 4 * place);
      });
      canvas.getContext("2d").putImageData(image, 0, 0);
      return canvas;
    });
    return make("div", {}, make("p", { class: "quiet" }, `${name}: ${channels}×${height}×${width}`), ...pictures);
  });
}

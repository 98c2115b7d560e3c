// A run's front or its map of elites. Each member is a button that plays it.
import { figure, makeSvg } from "./dom.js";

const PLOT = { left: 52, right: 352, top: 8, bottom: 176 };
const DOT_RADIUS = 5;

/** Fill `chart` with the members that the server has described. `pick` is given a member's number. */
export function drawMembers(chart, { axes, members }, pick) {
  const shown = members.map((member, number) => ({ ...member, number })).filter(({ box }) => box);
  const [across, down] = [0, 1].map((axis) => rangeOf(shown.flatMap(({ box }) => box[axis])));
  const x = (value) => PLOT.left + across.share(value) * (PLOT.right - PLOT.left);
  const y = (value) => PLOT.bottom - down.share(value) * (PLOT.bottom - PLOT.top);
  const merits = rangeOf(shown.map(({ merit }) => merit ?? 0));
  const label = (left, top, words, anchor) => makeSvg("text", { x: left, y: top, "text-anchor": anchor }, words);

  const marks = shown.map(({ number, box: [[left, right], [bottom, top]], merit, words }) => {
    const shared = { class: "member", role: "button", tabindex: 0, "aria-label": words, "data-member": number };
    const title = makeSvg("title", {}, words);
    const cell = { x: x(left), y: y(top), width: x(right) - x(left), height: y(bottom) - y(top) };
    const mark =
      merit === null
        ? makeSvg("circle", { ...shared, cx: x(left), cy: y(top), r: DOT_RADIUS }, title)
        : makeSvg("rect", { ...shared, ...cell, "fill-opacity": 0.15 + 0.85 * merits.share(merit) }, title);
    mark.addEventListener("click", () => pick(number));
    mark.addEventListener("keydown", (event) => event.key === "Enter" && pick(number));
    return mark;
  });
  const below = PLOT.bottom + 18;
  const labels = [
    label(PLOT.left, below, figure(across.low), "start"),
    label((PLOT.left + PLOT.right) / 2, below, axes[0], "middle"),
    label(PLOT.right, below, figure(across.high), "end"),
  ];
  if (axes[1]) {
    const middle = (PLOT.top + PLOT.bottom) / 2;
    const name = label(PLOT.left - 20, middle, axes[1], "middle");
    name.setAttribute("transform", `rotate(-90 ${PLOT.left - 20} ${middle})`);
    labels.push(name, label(PLOT.left - 8, PLOT.bottom, figure(down.low), "end"), label(PLOT.left - 8, PLOT.top + 6, figure(down.high), "end"));
  }
  const frame = makeSvg("path", { class: "grid", d: `M${PLOT.left} ${PLOT.top}V${PLOT.bottom}H${PLOT.right}` });
  chart.replaceChildren(frame, ...labels, ...marks);
}

/** Mark the member that plays, or none if `number` is null. */
export function markMember(chart, number) {
  for (const mark of chart.querySelectorAll(".member")) mark.setAttribute("aria-pressed", Number(mark.dataset.member) === number);
}

function rangeOf(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return { low, high, share: (value) => (high > low ? (value - low) / (high - low) : 0.5) };
}

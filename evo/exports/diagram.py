"""A net's nodes and links as a figure for a paper. Its text stays text in the SVG."""

from xml.etree.ElementTree import Element, SubElement, tostring

from evo.exports.meaning import meaning_of
from evo.nets.base import Diagram
from evo.store.file_kinds import DIAGRAM_MARK
from evo.store.policy import Policy

_POSITIVE, _NEGATIVE, _INK = "#0072B2", "#D55E00", "#333333"
_ROW, _COLUMN, _RADIUS, _MARGIN = 26, 110, 6, 44
_LEAST_ASPECT = 0.8  # A tall net is drawn wide too, so that its hidden nodes stand clear.
_FONT_SIZE, _CHARACTER = 11, 6.2  # The second is about the width of one.
_HALO = {"stroke": "white", "stroke-width": "3", "paint-order": "stroke"}
_KEY = "Blue is positive, and orange negative. Dashes carry a value from the step before."


def to_svg(policy: Policy) -> bytes:
    """Return the picture. A thicker link has a larger weight."""
    meaning = meaning_of(policy)
    observer, net = policy.player.sight()
    diagram = net.diagram_of(policy.genome)
    inputs = [*observer.features, "bias"][: len(diagram.columns[0])]
    left = _CHARACTER * max(map(len, inputs)) + 3 * _RADIUS
    tallest = _ROW * max(*map(len, diagram.columns), 2 * max(map(len, diagram.columns[1:])))
    right = left + max(_COLUMN * max(len(diagram.columns) - 1, 2), _LEAST_ASPECT * tallest)
    width = right + _CHARACTER * max(map(len, meaning.outputs)) + _MARGIN
    width = max(width, _CHARACTER * len(_KEY))
    places = {}
    for number, column in enumerate(diagram.columns):
        x = left + (right - left) * number / (len(diagram.columns) - 1)
        # Columns are shifted a little against each other, so that few links run behind a node.
        is_hidden = 0 < number < len(diagram.columns) - 1
        shift = 0.2 * (-1) ** number if is_hidden else 0
        for row, node in enumerate(column):
            places[node] = (x, _MARGIN + tallest * (row + 0.5 + shift) / len(column))

    height = tallest + 2 * _MARGIN
    look = {"font-family": "sans-serif", "font-size": str(_FONT_SIZE)}
    box = f"0 0 {width:.0f} {height:.0f}"
    svg = Element(
        "svg", look, xmlns="http://www.w3.org/2000/svg", viewBox=box, width=f"{width:.0f}"
    )
    SubElement(svg, "desc").text = DIAGRAM_MARK
    _draw_links(svg, diagram, places)
    for x, y in places.values():
        centre = {"cx": f"{x:.1f}", "cy": f"{y:.1f}"}
        SubElement(svg, "circle", centre, r=str(_RADIUS), fill="white", stroke=_INK)

    def write(words: str, x: float, y: float, anchor: str) -> None:
        text = SubElement(
            svg, "text", _HALO | {"text-anchor": anchor}, x=f"{x:.1f}", y=f"{y + 4:.1f}"
        )
        text.text = "".join(sign if sign.isprintable() else " " for sign in words)

    for node, name in zip(diagram.columns[0], inputs, strict=True):
        write(name, left - 2 * _RADIUS, places[node][1], "end")
    for node, name in zip(diagram.columns[-1], meaning.outputs, strict=True):
        write(name, right + 2 * _RADIUS, places[node][1], "start")
    hidden = {node: diagram.activations[node] for one in diagram.columns[1:-1] for node in one}
    kinds = set(hidden.values())
    if len(kinds) == 1:
        write(f"The hidden nodes are {kinds.pop()} units.", 4, _FONT_SIZE, "start")
    else:
        for node, activation in hidden.items():
            write(activation, places[node][0], places[node][1] + 2.5 * _RADIUS, "middle")
    has_delays = any(is_delayed for *_, is_delayed in diagram.links)
    write(_KEY if has_delays else _KEY.partition(" Dashes")[0], 4, height - _FONT_SIZE, "start")
    return bytes(tostring(svg, "utf-8"))


def _draw_links(svg: Element, diagram: Diagram, places: dict[int, tuple[float, float]]) -> None:
    # A delayed link may lead either way, so it gets an arrow just short of its target.
    size = {"markerWidth": "7", "markerHeight": "6", "markerUnits": "userSpaceOnUse"}
    arrow = SubElement(
        svg, "marker", size, id="arrow", refX=str(7 + _RADIUS), refY="3", orient="auto"
    )
    SubElement(arrow, "polygon", points="0,0 7,3 0,6", fill=_INK)
    largest = max((abs(weight) for _, _, weight, _ in diagram.links), default=0) or 1
    for source, target, weight, is_delayed in diagram.links:
        (x, y), (end_x, end_y) = places[source], places[target]
        look = {"stroke-width": f"{0.4 + 2.6 * abs(weight) / largest:.2f}", "opacity": "0.8"}
        path = f"M{x:.1f} {y:.1f}"
        if is_delayed:  # It arches over, and so makes a loop if it returns to its source.
            look |= {"stroke-dasharray": "4 3", "marker-end": "url(#arrow)"}
            bends = (x + _ROW, y - _MARGIN, end_x - _ROW, end_y - _MARGIN)
            if x == end_x and source != target:  # Within a column, it bows out to one side.
                side = x + (_MARGIN if y < end_y else -_MARGIN)
                bends = (side, y, side, end_y)
            path += "C" + " ".join(f"{number:.1f}" for number in bends)
        colour = _POSITIVE if weight > 0 else _NEGATIVE
        SubElement(
            svg, "path", look, d=f"{path} {end_x:.1f} {end_y:.1f}", fill="none", stroke=colour
        )

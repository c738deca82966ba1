"""Where each node and edge goes, in pixels. Each edge has a row of its own, so nothing overlaps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import ceil

from claimwatch.report.escaping import safe_text
from claimwatch.report.graph import Edge, Node
from claimwatch.report.lettering import text_width, wrap

# The style sheet sets the same sizes of type.
_NODE_TYPE, _EDGE_TYPE, _LINE = 14, 13, 17
_BOLD = 1.08
_NODE_TEXT_WIDTHS = (140, 190, 190)
_EDGE_TEXT_WIDTH, _LEAST_EDGE_TEXT_WIDTH = 140, 84
_NODE_LINES, _EDGE_LINES = 5, 3
_PAD_X, _PAD_Y = 12, 9
_BEND, _BADGE, _ARROW = 44, 30, 10
_ROW_GAP, _TREE_GAP, _MARGIN = 10, 14, 4


@dataclass(frozen=True, slots=True)
class Words:
    """Lines centred on `x`, each with its baseline."""

    x: float
    lines: tuple[tuple[str, float], ...]


@dataclass(frozen=True, slots=True)
class Box:
    node: Node
    reached_by: Edge | None
    x: float
    y: float
    width: float
    height: float
    words: Words


@dataclass(frozen=True, slots=True)
class Arrow:
    edge: Edge
    path: str
    y: float
    badge_x: float
    tip_x: float
    words: Words


@dataclass(slots=True)
class Drawing:
    width: float = 0
    height: float = 0
    boxes: list[Box] = field(default_factory=list)
    arrows: list[Arrow] = field(default_factory=list)


def lay_out(roots: Sequence[Node]) -> Drawing:
    pen = _Pen(roots)
    top: float = _MARGIN
    for root in roots:
        top = pen.draw(root, None, 0, top)[1] + _TREE_GAP
    pen.drawing.height = top - _TREE_GAP + _MARGIN
    pen.drawing.width = max((box.x + box.width for box in pen.drawing.boxes), default=0) + _MARGIN
    return pen.drawing


class _Pen:
    def __init__(self, roots: Sequence[Node]) -> None:
        self.drawing = Drawing()
        self._lefts: list[float] = []
        self._widths: list[float] = []
        """Of the nodes that edges leave from, in each column."""
        left: float = _MARGIN
        for depth, nodes in enumerate(_columns(roots)):
            sources = [node for node in nodes if node.edges]
            width = max((_node_width(node, depth) for node in sources), default=0)
            labels = (line for node in sources for edge in node.edges for line in _edge_lines(edge))
            label_width = max([_LEAST_EDGE_TEXT_WIDTH, *(text_width(line, _EDGE_TYPE) for line in labels)])
            self._lefts.append(left)
            self._widths.append(width)
            left += width + _BEND + _BADGE + ceil(label_width) + 2 * _ARROW

    def draw(self, node: Node, edge: Edge | None, depth: int, top: float) -> tuple[float, float]:
        """Draw a node and all that hangs from it, below `top`. Returns its middle and the lowest point."""
        lines = _node_lines(node, depth)
        height = len(lines) * _LINE + 2 * _PAD_Y
        above = max(height / 2, len(_edge_lines(edge)) * _LINE + 4 if edge else 0)
        below = max(height / 2, _LINE + 4 if edge and edge.triplet.label != "supported" else _PAD_Y)
        middle, bottom = self._draw_children(node, depth, top, above) if node.edges else (top + above, top)
        left = self._lefts[depth]
        width = self._widths[depth] if node.edges else _node_width(node, depth)
        words = _stack(lines, left + width / 2, middle + height / 2 - _PAD_Y - 4)
        self.drawing.boxes.append(Box(node, edge, left, middle - height / 2, width, height, words))
        return middle, max(bottom, middle + below)

    def _draw_children(self, node: Node, depth: int, top: float, headroom: float) -> tuple[float, float]:
        """Returns the middle of the parent, which needs `headroom` above that, and the children's bottom."""
        # No child's middle is higher than half of one line, so this much leaves the parent its room.
        bottom = top + max(0, headroom - _LINE / 2 - _PAD_Y) - _ROW_GAP
        rows = []
        for edge in node.edges:
            row, bottom = self.draw(edge.target, edge, depth + 1, bottom + _ROW_GAP)
            rows.append(row)
        middle = max((rows[0] + rows[-1]) / 2, top + headroom)
        for edge, row in zip(node.edges, rows, strict=True):
            self.drawing.arrows.append(self._arrow(edge, depth, middle, row))
        return middle, bottom

    def _arrow(self, edge: Edge, depth: int, from_y: float, to_y: float) -> Arrow:
        start, tip = self._lefts[depth] + self._widths[depth], self._lefts[depth + 1] - 1
        turn, straight = start + _BEND / 2, start + _BEND
        path = f"M{start} {from_y}C{turn} {from_y} {turn} {to_y} {straight} {to_y}H{tip - _ARROW + 1}"
        words = _stack(_edge_lines(edge), (straight + _BADGE + tip - _ARROW) / 2, to_y - 7)
        return Arrow(edge, path, to_y, straight + _BADGE / 2, tip, words)


def _columns(nodes: Sequence[Node]) -> Iterator[Sequence[Node]]:
    while nodes:
        yield nodes
        nodes = [edge.target for node in nodes for edge in node.edges]


def _node_lines(node: Node, depth: int) -> tuple[str, ...]:
    return wrap(safe_text(node.name), _NODE_TEXT_WIDTHS[depth], _NODE_TYPE * _BOLD, _NODE_LINES)


def _node_width(node: Node, depth: int) -> float:
    widths = (text_width(line, _NODE_TYPE * _BOLD) for line in _node_lines(node, depth))
    return ceil(max(widths, default=-6)) + 2 * _PAD_X


def _edge_lines(edge: Edge) -> tuple[str, ...]:
    return wrap(safe_text(edge.relation), _EDGE_TEXT_WIDTH, _EDGE_TYPE, _EDGE_LINES)


def _stack(lines: Sequence[str], x: float, last_baseline: float) -> Words:
    first = last_baseline - (len(lines) - 1) * _LINE
    return Words(x, tuple((line, first + number * _LINE) for number, line in enumerate(lines)))

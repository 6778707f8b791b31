"""A k-d tree that adds up the weight of each class near a point, taking whole nodes where it can."""

import math
from typing import NamedTuple

import numpy as np

from priorly.runtime.arrays import Flags, Floats, Ints
from priorly.runtime.kernels import helper, kernel

LEAF = 64
START, STOP, CHILD = range(3)
LOW, HIGH = range(2)


class Tree(NamedTuple):
    """Points are columns x rows, in the order of the leaves, with +inf for a gap. Node 0 is the root."""

    points: Floats
    labels: Ints
    weights: Floats
    nodes: Ints  # each node's range of points, and its first child (0 for a leaf); the second follows it
    boxes: Floats  # nodes x (low, high) x columns
    totals: Floats  # nodes x classes

    @classmethod
    def of(cls, rows: Floats, labels: Ints, weights: Floats, n_classes: int) -> "Tree":
        points = np.array(rows.T, order="C")
        points[np.isnan(points)] = np.inf
        root = np.array([points.min(axis=1), points.max(axis=1)])
        room = 8 + 8 * len(rows) // LEAF
        while True:
            nodes, boxes = np.zeros((room, 3), np.int64), np.empty((room, *root.shape))
            order = np.arange(len(rows), dtype=np.uint32)
            nodes[0, STOP], boxes[0] = len(rows), root
            if count := _split(points, order, nodes, boxes):
                break
            room *= 4
        totals = np.zeros((count, n_classes))
        tree = cls(points.take(order, axis=1), labels[order], weights[order], nodes[:count], boxes[:count], totals)
        _measure(*tree)
        return tree

    def near(self, queries: Floats, is_category: Flags, squared: bool, limits: Floats, taper: int) -> Floats:
        """queries x limits x 2 x classes: for the points within each limit but not the one before, their weight and
        their weight x distance ** taper. Limits rise, and are squared if the distances are. NaN skips a column."""
        out = np.zeros((len(queries), len(limits), 2, self.totals.shape[1]))
        _search(queries, is_category, squared, limits, taper, out, *self)
        return out


@kernel(lambda points, order, *_: 30 * len(order))
def _split(points: Floats, order: Ints, nodes: Ints, boxes: Floats) -> int:
    """Halve each node's widest side; gaps make a side widest, and are split off. Returns 0 if out of room."""
    node, count = 0, 1
    while node < count:
        start, stop, column, widest = nodes[node, START], nodes[node, STOP], 0, 0.0
        for side in range(len(points)):
            if boxes[node, HIGH, side] - boxes[node, LOW, side] > widest:
                column, widest = side, boxes[node, HIGH, side] - boxes[node, LOW, side]
        if stop - start <= LEAF or widest == 0:
            node += 1
            continue
        low, high = boxes[node, LOW, column], boxes[node, HIGH, column]
        cut = low + widest / 2 if low < low + widest / 2 <= high else high
        values, own, below, top = points[column], order[start:stop], np.uint64(0), -np.inf
        for place in range(len(own)):  # no branch depends on the data
            point = own[place]
            value = values[point]
            own[place] = own[below]
            own[below] = point
            below += np.uint64(value < cut)
            top = max(top, value if value < cut else -np.inf)
        middle = start + np.int64(below)
        if middle in (start, stop):  # the box was looser than its points: tighten it and try again
            low, high = np.inf, -np.inf
            for point in own:
                low, high = min(low, values[point]), max(high, values[point])
            boxes[node, LOW, column], boxes[node, HIGH, column] = low, high
            continue
        if count + 2 > len(nodes):
            return 0
        nodes[node, CHILD] = count
        nodes[count, START], nodes[count, STOP], nodes[count + 1, START], nodes[count + 1, STOP] = (
            start,
            middle,
            middle,
            stop,
        )
        for side in range(len(points)):
            for end in (LOW, HIGH):
                boxes[count, end, side] = boxes[count + 1, end, side] = boxes[node, end, side]
        boxes[count, HIGH, column], boxes[count + 1, LOW, column] = top, cut
        node, count = node + 1, count + 2
    return count


@kernel()
def _measure(points: Floats, labels: Ints, weights: Floats, nodes: Ints, boxes: Floats, totals: Floats) -> None:
    """Tight boxes and class totals, from the leaves up."""
    for node in range(len(nodes) - 1, -1, -1):
        start, stop, child = nodes[node, START], nodes[node, STOP], nodes[node, CHILD]
        for column in range(len(points)):
            low, high = np.inf, -np.inf
            if child:
                low = min(boxes[child, LOW, column], boxes[child + 1, LOW, column])
                high = max(boxes[child, HIGH, column], boxes[child + 1, HIGH, column])
            else:
                for value in points[column, start:stop]:
                    low, high = min(low, value), max(high, value)
            boxes[node, LOW, column], boxes[node, HIGH, column] = low, high
        if child:
            for k in range(totals.shape[1]):
                totals[node, k] = totals[child, k] + totals[child + 1, k]
        else:
            for point in range(start, stop):
                totals[node, labels[point]] += weights[point]


@helper
def _length(step: float, is_category: bool, squared: bool) -> float:
    """What one column adds to a distance. Different levels are one unit apart."""
    step = min(step, 1.0) if is_category else step
    return step * step if squared else step


@helper
def _ring(limits: Floats, distance: float) -> int:
    ring = len(limits) - 1
    while ring and distance <= limits[ring - 1]:
        ring -= 1
    return ring


@kernel(lambda queries, *rest: len(queries) * rest[5].size)
def _search(
    queries: Floats,
    is_category: Flags,
    squared: bool,
    limits: Floats,
    taper: int,
    out: Floats,
    points: Floats,
    labels: Ints,
    weights: Floats,
    nodes: Ints,
    boxes: Floats,
    totals: Floats,
) -> None:
    stack, distances, shared, limit = np.empty(len(nodes), np.int64), np.empty(LEAF), np.empty(LEAF), limits[-1]
    for row in range(len(queries)):
        known = 0.0
        for column in range(len(points)):
            known += queries[row, column] == queries[row, column]
        stack[0], height = 0, 1
        while height:
            height -= 1
            node = np.uint64(stack[height])
            nearest = farthest = 0.0
            for column in range(len(points)):
                at, low, high = queries[row, column], boxes[node, LOW, column], boxes[node, HIGH, column]
                if at == at and high == np.inf:
                    farthest = np.inf
                elif at == at:
                    nearest += _length(max(low - at, at - high, 0.0), is_category[column], squared)
                    farthest += _length(max(at - low, high - at), is_category[column], squared)
            if nearest > limit:
                continue
            if farthest <= limit and not taper and _ring(limits, nearest) == _ring(limits, farthest):
                for k in range(totals.shape[1]):
                    out[row, _ring(limits, farthest), 0, k] += totals[node, k]
                continue
            if nodes[node, CHILD]:
                stack[height], stack[height + 1], height = nodes[node, CHILD] + 1, nodes[node, CHILD], height + 2
                continue
            for start in range(nodes[node, START], nodes[node, STOP], LEAF):
                size = min(LEAF, nodes[node, STOP] - start)
                for point in range(size):
                    distances[point], shared[point] = 0.0, known
                for column in range(len(points)):
                    at, category = queries[row, column], is_category[column]
                    if at == at:
                        for point in range(size):
                            value = points[column, np.uint64(start + point)]
                            distances[point] += _length(abs(value - at), category, squared) if value < np.inf else 0.0
                            shared[point] -= value == np.inf
                if farthest == np.inf:  # a row with gaps is judged by the columns it has, scaled up to all of them
                    for point in range(size):
                        distances[point] *= known / shared[point]
                for point in range(size):
                    distance = distances[point]
                    if distance <= limit:
                        ring, label, weight = _ring(limits, distance), labels[start + point], weights[start + point]
                        out[row, ring, 0, label] += weight
                        if taper:
                            length = math.sqrt(distance) if squared else distance
                            out[row, ring, 1, label] += weight * (length if taper == 1 else length * length)

"""A k-d tree that adds up the weight of each class near a point, taking whole nodes where it can."""

import math
from typing import NamedTuple

import numpy as np

from priorly.runtime.arrays import Flags, Floats, Ints
from priorly.runtime.kernels import helper, kernel
from priorly.runtime.lanes import LANES, Lanes, bits_at_most, if_known, lesser, load, lowest_bit, spread, store, total

RUN = 4 * LANES  # points measured at once
START, STOP, CHILD = range(3)
LOW, HIGH = range(2)


class Tree(NamedTuple):
    """Points are columns x rows, in the order of the leaves, with NaN for a gap, which is +inf in a box.

    They end in some padding, so that a whole run can be read from anywhere. Node 0 is the root.
    """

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
        leaf = RUN * min(max(len(points), 1), 8)  # with more columns, boxes rule out less
        room = 8 + 8 * len(rows) // leaf
        while True:
            nodes, boxes = np.zeros((room, 3), np.int64), np.empty((room, *root.shape))
            order = np.arange(len(rows), dtype=np.uint32)
            nodes[0, STOP], boxes[0] = len(rows), root
            if count := _split(points, order, leaf, nodes, boxes):
                break
            room *= 4
        totals = np.zeros((count, n_classes))
        points = points.take(np.pad(order, (0, RUN)), axis=1)
        tree = cls(points, labels[order], weights[order], nodes[:count], boxes[:count], totals)
        _measure(*tree)
        points[points == np.inf] = np.nan
        return tree

    def near(self, queries: Floats, is_category: Flags, squared: bool, limits: Floats, taper: int) -> Floats:
        """queries x limits x 2 x classes: for the points within each limit but not the one before, their weight and
        their weight x distance ** taper. Limits rise, and are squared if the distances are. NaN skips a column."""
        out = np.zeros((len(queries), len(limits), 2, self.totals.shape[1]))
        caps = np.where(is_category, 1.0, np.inf)  # different levels are one unit apart
        _search(queries, caps, squared, limits, taper, out, *self)
        return out


@kernel(lambda points, order, *_: 30 * len(order))
def _split(points: Floats, order: Ints, leaf: int, nodes: Ints, boxes: Floats) -> int:
    """Halve each node's widest side; gaps make a side widest, and are split off. Returns 0 if out of room."""
    node, count = 0, 1
    while node < count:
        start, stop, column, widest = nodes[node, START], nodes[node, STOP], 0, 0.0
        for side in range(len(points)):
            if boxes[node, HIGH, side] - boxes[node, LOW, side] > widest:
                column, widest = side, boxes[node, HIGH, side] - boxes[node, LOW, side]
        if stop - start <= leaf or widest == 0:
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
def _lengths(steps: Lanes, caps: Lanes, squared: bool) -> Lanes:
    """What steps add to a distance. A gap adds nothing."""
    return if_known(steps, lesser(caps, steps * steps if squared else 0.0 - lesser(steps, 0.0 - steps)))


@helper
def _reach(
    queries: Floats, row: np.uint64, boxes: Floats, node: np.uint64, caps: Floats, squared: bool
) -> tuple[float, float]:
    """Bounds on the distance from a query to the points in a box. With gaps in it, the farthest is NaN."""
    nearest = farthest = zeros = spread(0.0)
    for column in range(0, len(caps), LANES):
        left = len(caps) - column
        at, own_caps = load(queries, (row, column), left), load(caps, (column,), left)
        above, below = at - load(boxes, (node, LOW, column), left), load(boxes, (node, HIGH, column), left) - at
        gaps = below * 0.0  # NaN where the box has a gap, whose point may be anywhere
        nearest = nearest + _lengths(lesser(zeros, lesser(above, below)) + gaps, own_caps, squared)
        far = _lengths(lesser(0.0 - above, 0.0 - below), own_caps, squared)
        farthest = farthest + far + if_known(at, gaps)
    return total(nearest), total(farthest)


@helper
def _near(
    queries: Floats, row: np.uint64, caps: Floats, squared: bool, limit: float, points: Floats, start: int, out: Floats
) -> int:
    """The distances to a run of points, and a bit for each that is within the limit."""
    a = b = c = d = spread(0.0)
    for column in range(len(points)):
        at, cap = queries[row, column], spread(caps[column])
        a = a + _lengths(load(points, (column, start)) - at, cap, squared)
        b = b + _lengths(load(points, (column, start + LANES)) - at, cap, squared)
        c = c + _lengths(load(points, (column, start + 2 * LANES)) - at, cap, squared)
        d = d + _lengths(load(points, (column, start + 3 * LANES)) - at, cap, squared)
    bits = 0
    for place, sums in enumerate((a, b, c, d)):
        store(out, (place * LANES,), sums)
        bits |= bits_at_most(sums, limit) << place * LANES
    return bits


@helper
def _scale_for_gaps(queries: Floats, row: np.uint64, points: Floats, point: np.uint64) -> float:
    """A point with gaps is judged by the columns it has, scaled up to all that the query has."""
    known = shared = np.float64(0)
    for column in range(len(points)):
        if queries[row, column] == queries[row, column]:
            known += 1
            shared += points[column, point] == points[column, point]
    return known / shared


@helper
def _ring(limits: Floats, distance: float) -> int:
    ring = len(limits) - 1
    while ring and distance <= limits[ring - 1]:
        ring -= 1
    return ring


@kernel(lambda queries, *rest: len(queries) * rest[5].size)
def _search(
    queries: Floats,
    caps: Floats,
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
    """The queries go down the tree together, so each leaf is fetched once. Those that reach a node lead `live`."""
    stack, live, limit = np.empty((len(nodes), 2), np.int64), np.arange(len(queries)).astype(np.uint64), limits[-1]
    distances = np.empty(RUN)
    stack[0, 0], stack[0, 1], height = 0, len(queries), 1
    while height:
        height -= 1
        node, arriving, staying = np.uint64(stack[height, 0]), stack[height, 1], 0
        has_gaps = False
        for column in range(len(points)):
            has_gaps |= boxes[node, HIGH, column] == np.inf
        for place in range(arriving):
            row = live[place]
            nearest, farthest = _reach(queries, row, boxes, node, caps, squared)
            is_whole = farthest <= limit and not taper and _ring(limits, nearest) == _ring(limits, farthest)
            if is_whole:
                for k in range(totals.shape[1]):
                    out[row, _ring(limits, farthest), 0, k] += totals[node, k]
            live[place], live[np.uint64(staying)] = live[np.uint64(staying)], row
            staying += int((nearest <= limit) & (not is_whole))
        if nodes[node, CHILD] or not staying:
            for side in range(2 if staying else 0):
                stack[height, 0], stack[height, 1], height = nodes[node, CHILD] + side, staying, height + 1
            continue
        for start in range(nodes[node, START], nodes[node, STOP], RUN):
            in_leaf = (1 << min(RUN, int(nodes[node, STOP] - start))) - 1
            for row in live[:staying]:
                near = _near(queries, row, caps, squared, limit, points, start, distances) & in_leaf
                while near:
                    place = lowest_bit(near)
                    near &= near - 1
                    point, distance = np.uint64(start + place), distances[np.uint64(place)]
                    if has_gaps:
                        distance *= _scale_for_gaps(queries, row, points, point)
                    if distance <= limit:
                        ring, label = np.uint64(_ring(limits, distance)), np.uint64(labels[point])
                        out[row, ring, 0, label] += weights[point]
                        if taper:
                            length = math.sqrt(distance) if squared else distance
                            out[row, ring, 1, label] += weights[point] * (length if taper == 1 else length * length)

"""From many dimensions to two, and into groups that lie together.

Two main axes alone give one blob. They are only the start: each point is then drawn to its nearest
in meaning and pushed from others, as in UMAP. A place is a complex number, to keep the sums short.
"""

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
Places = NDArray[np.complex64]
Indexes = NDArray[np.intp]

_NEIGHBOURS = 10
_STRANGERS = 10  # How many others push a point in each round.
_ROUNDS = 150
_PUSH = 2.0
_GRAVITY = 0.003  # Keeps lone islands near, which would else leave most of the plane empty.
_FADE = 1.3  # The power by which a neighbour's pull falls with its rank.
_MOST_GROUPS = 36
_PLACE_WEIGHT = 0.2  # Beside meaning: enough that a group is one patch of the plane.
_GATHERING = 0.25  # The share of the way to its group's middle that a point goes, to open gaps.


def arranged(stored: list[bytes]) -> tuple[list[tuple[float, float]], list[int]]:
    """For each of three or more vectors, a place from 0 to 1 and the number of its group."""
    matrix = np.frombuffer(b"".join(stored), "i1").reshape(len(stored), -1).astype("f4")
    matrix = _unit(matrix)
    matrix = _unit(matrix - matrix.mean(axis=0))
    places = _settled(_along_main_axes(matrix), _nearest(matrix))
    groups = _groups(matrix, places)
    for group in np.unique(groups):
        members = groups == group
        places[members] += _GATHERING * (places[members].mean() - places[members])
    xs, ys = _from_0_to_1(places.real), _from_0_to_1(places.imag)
    return list(zip(xs, ys, strict=True)), groups.tolist()


def _unit(matrix: Matrix) -> Matrix:
    scaled: Matrix = matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-6)
    return scaled


def _along_main_axes(matrix: Matrix) -> Places:
    # From a fixed start, so that one more memory does not mirror the map.
    axes = np.random.default_rng(0).standard_normal((matrix.shape[1], 2), "f4")
    for _ in range(12):
        axes = np.linalg.qr(matrix.T @ (matrix @ axes))[0]
    x, y = (matrix @ axes).T
    places: Places = (x + 1j * y).astype("c8")
    return places * np.float32(4 / max(places.std(), 1e-6))


def _nearest(matrix: Matrix) -> Indexes:
    wanted = min(_NEIGHBOURS, max(1, len(matrix) // 8))
    found = []
    for start in range(0, len(matrix), 500):  # In blocks, as all pairs at once take 100 MB.
        likeness = matrix[start : start + 500] @ matrix.T
        rows = np.arange(len(likeness))
        likeness[rows, start + rows] = -2
        best = np.argpartition(likeness, -wanted)[:, -wanted:]
        order = np.argsort(-np.take_along_axis(likeness, best, axis=1))
        found.append(np.take_along_axis(best, order, axis=1))
    return np.concatenate(found)


def _settled(start: Places, nearest: Indexes) -> Places:
    random, total = np.random.default_rng(0), len(start)
    # Equal texts start on one spot, from which nothing would push them apart.
    places: Places = start + 0.01 * random.standard_normal(2 * total, "f4").view("c8")
    weights = 1 / np.arange(1, nearest.shape[1] + 1, dtype="f4") ** _FADE
    weights /= weights.sum()
    for done in range(_ROUNDS):
        towards = places[nearest] - places[:, None]
        pulls = towards * (weights / (1 + np.abs(towards) ** 2))
        pull = pulls.sum(axis=1)
        np.subtract.at(pull, nearest.ravel(), pulls.ravel())  # Both ends of a pair move.
        away = places - places[random.integers(total, size=(_STRANGERS, total))]
        squared = np.abs(away) ** 2
        push = (away * (1 / ((0.1 + squared) * (1 + squared)))).sum(axis=0)
        step = pull + _PUSH * push - _GRAVITY * places
        places += step / np.maximum(1, np.abs(step) / 2) * (1 - done / _ROUNDS)
    return places


def _groups(matrix: Matrix, places: Places) -> Indexes:
    """K-means over meaning and place, from seeds that are spread over the plane."""
    wanted = min(_MOST_GROUPS, max(1, round(len(places) ** 0.5 / 1.7)))
    points = np.column_stack([matrix, _PLACE_WEIGHT * places.real, _PLACE_WEIGHT * places.imag])
    seeds, gaps = [0], np.abs(places - places[0])
    while len(seeds) < wanted:
        seeds.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, np.abs(places - places[seeds[-1]]))
    groups: Indexes = np.abs(places[:, None] - places[seeds]).argmin(axis=1)
    for _ in range(12):
        middles = np.array([points[groups == each].mean(axis=0) for each in np.unique(groups)])
        groups = ((middles**2).sum(axis=1) - 2 * points @ middles.T).argmin(axis=1)
    return groups


def _from_0_to_1(values: Matrix) -> list[float]:
    scaled = (values - values.min()) / max(np.ptp(values), 1e-6)
    return [round(each, 5) for each in scaled.tolist()]

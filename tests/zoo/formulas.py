"""What the animals are made of."""

import math

import numpy as np

import pairspec


def right(x, y, metric="euclidean", **params):
    if metric == "dtw":
        params["channels_first"] = False
    return pairspec.cdist(x, y, metric, backend="numpy", workers=1, **params)


def floats(a):
    return a if a.dtype.kind == "f" else a.astype(float)


def differences(x, y):
    return floats(x)[:, None] - floats(y)[None]


def shortcut(x, y):
    x, y = floats(x), floats(y)
    return np.maximum((x * x).sum(1)[:, None] + (y * y).sum(1) - 2 * x @ y.T, 0)


def guarded(x, y, guard):
    x, y = floats(x), floats(y)
    squares = shortcut(x, y)
    i, j = np.nonzero(squares <= guard * np.add.outer((x * x).sum(1), (y * y).sum(1)))
    squares[i, j] = ((x[i] - y[j]) ** 2).sum(1)
    return np.sqrt(squares)


def haversine_term(x, y):
    (lat1, lon1), (lat2, lon2) = floats(x).T[:, :, None], floats(y).T[:, None, :]
    along, across = np.sin((lat1 - lat2) / 2), np.sin((lon1 - lon2) / 2)
    return along**2 + np.cos(lat1) * np.cos(lat2) * across**2


def each_pair(x, y, function):
    """For slow functions of two series: equal pairs are computed once."""
    seen = {}

    def once(a, b):
        key = (a.shape, a.tobytes(), b.shape, b.tobytes())
        if key not in seen:
            seen[key] = function(*(np.asarray(s, float).reshape(len(s), -1) for s in (a, b)))
        return seen[key]

    return np.array([[once(a, b) for b in y] for a in x])


def warp(a, b, p=2, reach=None, diagonal=1.0):
    costs = (np.sqrt(((a[:, None] - b[None]) ** 2).sum(-1)) ** p).tolist()
    before = [0.0] + [math.inf] * len(b)
    for i, row in enumerate(costs):
        now = [math.inf]
        for j, cost in enumerate(row):
            best = min(before[j] + diagonal * cost, before[j + 1] + cost, now[j] + cost)
            now.append(best if reach is None or reach(i, j) else math.inf)
        before = now
    return before[-1] ** (1 / p)

"""The figures, as inline SVG that takes the page's text colour in either theme."""

import functools
import io
import math
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

import pairspec
import pairspec_reference as reference
from pairspec_reference.metrics.dtw import allowed

INK, BLUE, ORANGE, GREEN, PINK = "#010203", "#3a8fd9", "#e08a00", "#22a37a", "#cc6fa3"
_STYLE = {
    **dict.fromkeys(
        ["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], INK
    ),
    "svg.fonttype": "none",
    "font.size": 11,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def picture(caption: str) -> Callable[[Callable[[Any], None]], Callable[[], str]]:
    """Turns a function that draws on axes into one that gives the figure's HTML."""

    def decorate(draw: Callable[[Any], None]) -> Callable[[], str]:
        @functools.cache
        def html() -> str:
            with mpl.rc_context(_STYLE | {"svg.hashsalt": draw.__name__}):
                figure, file = Figure((5, 3.2), layout="constrained"), io.StringIO()
                draw(figure.add_subplot())
                figure.savefig(file, format="svg", transparent=True, metadata={"Date": None})
            svg = file.getvalue()
            svg = svg[svg.index("<svg") : svg.index("<metadata>")] + svg.partition("</defs>")[2]
            svg = svg.replace(INK, "currentColor").replace("<svg", '<svg role="img"', 1)
            return f"<figure>{' '.join(svg.split())}<figcaption>{caption}</figcaption></figure>"

        return html

    return decorate


def _outside_legend(axes: Any) -> None:
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


@picture(
    "The points at distance 1 from the origin. Below p = 1 the ball is not convex, and so the "
    "triangle inequality fails."
)
def unit_balls(axes: Any) -> None:
    angles = np.linspace(0, 2 * math.pi, 401)
    circle = np.stack([np.cos(angles), np.sin(angles)], 1)
    for p, colour in zip((0.5, 1, 2, 4, math.inf), (PINK, ORANGE, BLUE, GREEN, INK), strict=True):
        ball = circle / pairspec.cdist(circle, [[0, 0]], "minkowski", p=p, backend="numpy")
        axes.plot(*ball.T, color=colour, label=f"p = {p:g}".replace("inf", "∞"))
    axes.set(aspect=1, xticks=[-1, 0, 1], yticks=[-1, 0, 1])
    _outside_legend(axes)


@picture("Squaring rewards short steps, so the detour through y costs less than the direct way.")
def detour(axes: Any) -> None:
    points = {"x": (0, 0), "y": (2, 1), "z": (4, 0)}
    for a, b, colour, lift in (
        ("x", "y", BLUE, 0.2),
        ("y", "z", BLUE, 0.2),
        ("x", "z", ORANGE, -0.3),
    ):
        ends = np.array([points[a], points[b]])
        axes.plot(*ends.T, "o-", color=colour)
        cost = reference.distance(points[a], points[b], "sqeuclidean")
        axes.text(*ends.mean(0) + np.array([0, lift]), f"{cost:g}", color=colour, ha="center")
    for name, (across, up) in points.items():
        axes.text(across, up + 0.15, name, ha="center")
    axes.figure.set_figheight(2)
    axes.set(aspect=1, ylim=(-0.4, 1.4))
    axes.axis("off")


@picture(
    "The cosine distance is flat near 0°, which is why small values need care. The Euclidean "
    "distance of the unit vectors is not."
)
def angle_against_distance(axes: Any) -> None:
    degrees = np.arange(181)
    units = np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], 1)
    for metric, colour in ("cosine", BLUE), ("euclidean", ORANGE):
        axes.plot(degrees, reference.matrix(units, [[1, 0]], metric), color=colour, label=metric)
    axes.set(
        xlabel="angle between two unit vectors (°)", ylabel="distance", xticks=range(0, 181, 45)
    )
    axes.legend()


@picture(
    "Between two places at 45° north, the great circle bends towards the pole and is shorter "
    "than the parallel."
)
def great_circle(axes: Any) -> None:
    def seen(latitude: Any, longitude: Any) -> tuple[Any, Any]:
        """From above 25° north; NaN on the far side."""
        up, around, tilt = np.radians(latitude), np.radians(longitude), math.radians(25)
        depth = np.cos(up) * np.cos(around)
        visible = np.where(np.sin(up) * math.sin(tilt) + depth * math.cos(tilt) > 0, 1, np.nan)
        return np.cos(up) * np.sin(around) * visible, np.sin(up) * math.cos(
            tilt
        ) - depth * math.sin(tilt)

    turn = np.linspace(-180, 180, 181)
    axes.plot(np.cos(np.radians(turn)), np.sin(np.radians(turn)), color=INK, lw=0.8)
    for angle in range(-180, 180, 30):
        for line in seen(turn / 2, angle), seen(angle / 2, turn):
            axes.plot(*line, color=INK, lw=0.4, alpha=0.3)
    along = np.linspace(-60, 60, 61)
    arc = np.degrees(np.arctan(np.cos(np.radians(along)) / math.cos(math.radians(60))))
    length = reference.distance([45, -60], [45, 60], "haversine", degrees=True)
    parallel = math.radians(120) * math.cos(math.radians(45))
    axes.plot(*seen(arc, along), color=BLUE, lw=2, label=f"great circle: {length:.2f}")
    axes.plot(
        *seen(45, along), "o--", markevery=60, color=ORANGE, label=f"parallel: {parallel:.2f}"
    )
    axes.set(aspect=1)
    axes.axis("off")
    _outside_legend(axes)


@picture("The optimal path between two series of 30 steps, inside both of its limits.")
def warping_path(axes: Any) -> None:
    time, steps = np.linspace(0, 1, 30), range(1, 31)
    a, b = np.sin(7 * time), np.sin(7 * (time + 0.17 * np.sin(2 * math.pi * time)))
    for window, slope, colour in (5, None, BLUE), (None, 2, ORANGE):
        cells = [
            (j - 1, i - 1) for i in steps for j in steps if allowed(i, j, 30, 30, window, slope)
        ]
        label, size = (f"window={window}", 20) if window else (f"slope={slope}", 3)
        axes.scatter(
            *np.transpose(cells),
            size,
            colour,
            marker="s",
            lw=0,
            alpha=0.35 if window else 1,
            label=label,
        )
    path = np.array(pairspec.dtw_path(a, b, window=5, slope=2, backend="numpy")[1])
    axes.plot(path[:, 1], path[:, 0], color=INK, lw=2, label="path")
    axes.set(aspect=1, xlabel="step j of b", ylabel="step i of a")
    _outside_legend(axes)


@picture(
    "Two points about 1 apart, moved away from the origin, in float64. The worst of 40 pairs "
    "at each offset, measured when this page was built."
)
def shortcut_error(axes: Any) -> None:
    decades, errors = np.arange(0, 10.1, 0.5), []
    for offset in 10**decades:
        x, y = offset + np.random.default_rng(0).uniform(size=(2, 40, 3))
        exact = reference.paired(x, y)
        shortcut = np.sqrt(np.maximum((x * x).sum(1) + (y * y).sum(1) - 2 * (x * y).sum(1), 0))
        direct = np.sqrt(((x - y) ** 2).sum(1))
        errors.append([max(np.abs(got / exact - 1).max(), 2.0**-53) for got in (shortcut, direct)])
    bound = reference.METRICS["euclidean"].bound.roundoffs(3, {}) * 2.0**-53
    for column, label, colour in (
        (0, "‖x‖² + ‖y‖² − 2⟨x, y⟩", ORANGE),
        (1, "differences first", BLUE),
    ):
        axes.plot(decades, np.log10(errors)[:, column], color=colour, label=label)
    axes.axhline(math.log10(bound), color=INK, ls=":", label="the bound")
    axes.set(xlabel="offset", ylabel="relative error", yticks=range(-16, 1, 4))
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter("1e{x:.0f}")
    axes.legend()


PICTURES = {
    "euclidean": shortcut_error,
    "sqeuclidean": detour,
    "minkowski": unit_balls,
    "cosine": angle_against_distance,
    "haversine": great_circle,
    "dtw": warping_path,
}
"""The one on each metric's page."""

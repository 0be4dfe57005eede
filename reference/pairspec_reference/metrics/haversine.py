"""The great-circle distance."""

import math
from fractions import Fraction
from typing import Any

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, fraction, mp, real
from pairspec_reference.parameters import Parameter
from pairspec_reference.spaces.places import DEGREES

_PI = fraction(+mp.pi)


def haversine(u: Vector, v: Vector, degrees: bool, radius: float) -> Fraction:
    def sin(angle: Fraction) -> Any:
        return mp.sinpi(real(angle / 180)) if degrees else mp.sin(real(angle))

    def cos(angle: Fraction) -> Any:
        return mp.cospi(real(angle / 180)) if degrees else mp.cos(real(angle))

    lat1, lon1, lat2, lon2 = map(Fraction, (*u, *v))
    h = sin((lat1 - lat2) / 2) ** 2 + cos(lat1) * cos(lat2) * sin((lon1 - lon2) / 2) ** 2
    return 2 * Fraction(radius) * fraction(mp.asin(mp.sqrt(min(max(h, 0), 1))))


METRIC = Metric(
    name="haversine",
    summary="The great-circle distance between rows of latitude φ and longitude λ.",
    formula=r"\begin{aligned} d &= 2r \arcsin\sqrt{h} \\"
    r" h &= \sin^2\frac{\Delta\varphi}{2}"
    r" + \cos\varphi_1 \cos\varphi_2 \sin^2\frac{\Delta\lambda}{2} \end{aligned}",
    definition=haversine,
    space=spaces.PLACES,
    degree=lambda params: 2,
    parameters=(
        DEGREES,
        Parameter(
            "radius",
            float,
            "the radius of the sphere, in the unit that the result should have",
            rule="a finite number above 0",
            allows=lambda radius: 0 < radius < math.inf,
            default=1.0,
            samples=(1.0, 6371.0088, 0.25, 1.0, 6378137.0),
            span=(0.01, 1e4),
        ),
    ),
    laws=(
        *laws.DISSIMILARITY,
        laws.upper_limit("half a circumference", r"\pi r", lambda p: [_PI, p["radius"]]),
        laws.TRIANGLE,
        laws.IDENTITY.broken_by([[90, 0]], [[90, 45]], degrees=True),
    ),
    bound=bounds.Bound(
        relative=False,
        formula=r"32\,u\,r",
        roundoffs=lambda k, params: 32 * params["radius"],
        reason="Converting an angle of up to a turn to radians, or subtracting two, moves a point "
        "by up to 4π u, whatever the distance, hence an absolute bound. The sines and the final "
        "angle add a few u more if the formula is well conditioned, as 2 atan2(‖a − b‖, ‖a + b‖) "
        "on unit vectors is everywhere. The arcsine is not, next to the antipode.",
    ),
    degenerate="A latitude beyond the pole, as rounded to the input's dtype, is an error. Any "
    "longitude is allowed. All longitudes name the same point at a pole.",
    choose_when="Rows are places on the Earth, and a sphere is close enough to its shape.",
    example=([48.8566, 2.3522], [51.5074, -0.1278], {"degrees": True, "radius": 6371.0088}),
)

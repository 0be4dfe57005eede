"""The metrics that divide differences by sums: Canberra, Bray-Curtis and Tanimoto."""

import numpy as np

from pairspec.arrays import Array
from pairspec.metrics import counts, overlaps, ties
from pairspec.metrics.arithmetic import Weights, dot, gaps, in_long_doubles, row_sums
from pairspec.metrics.record import OnSparseRows, Record
from pairspec.metrics.unbounded import Unbounded, is_well_inside, repaired
from pairspec.rows.abundances import ABUNDANCES, COUNTS_OR_BITS
from pairspec.rows.forms import EXACT_NUMBERS
from pairspec.rows.numbers import narrow
from pairspec_reference.catalogue import METRICS


def _total(terms: Array, w: Weights) -> Array:
    return row_sums(terms) if w is None else dot(terms, w)


def canberra(a: Array, b: Array, w: Weights = None) -> Array:
    def at_any_scale(a: Array, b: Array, w: Weights) -> Unbounded:
        sizes = abs(Unbounded.of(a)) + abs(Unbounded.of(b))
        return (abs(Unbounded.difference(a, b)) / sizes * (1 if w is None else w)).sum()

    of_a, of_b, terms = np.abs(narrow(a)), np.abs(narrow(b)), gaps(a, b)
    terms /= of_a + of_b
    total = _total(np.fmax(terms, 0, out=terms), w)
    trusted = of_a.max(-1) + of_b.max(-1) < np.inf
    if w is not None:
        trusted &= is_well_inside(total, w)
    return repaired(total, trusted, at_any_scale, a, b, w)


def braycurtis(a: Array, b: Array, w: Weights = None) -> Array:
    def at_any_scale(a: Array, b: Array, w: Weights) -> Unbounded:
        weights = 1 if w is None else w
        apart = (abs(Unbounded.difference(a, b)) * weights).sum()
        return apart / ((Unbounded.of(a) + Unbounded.of(b)) * weights).sum()

    apart, whole = _total(gaps(a, b), w), _total(narrow(a), w) + _total(narrow(b), w)
    trusted = is_well_inside(whole, w)
    if w is not None:
        trusted &= is_well_inside(apart, w)
    return np.minimum(repaired(apart / whole, trusted, at_any_scale, a, b, w), 1)


def tanimoto(a: Array, b: Array) -> Array:
    """As Σ |a − b| / Σ max, which does not cancel."""

    def at_any_scale(a: Array, b: Array) -> Unbounded:
        larger = np.maximum(narrow(a), narrow(b))
        return Unbounded.of(gaps(a, b)).sum() / Unbounded.of(larger).sum()

    apart = _total(gaps(a, b), None)
    twice_the_union = apart + _total(narrow(a), None) + _total(narrow(b), None)
    result, trusted = 2 * apart / twice_the_union, is_well_inside(twice_the_union)
    return np.minimum(repaired(result, trusted, at_any_scale, a, b), 1)


RECORDS = (
    Record(
        METRICS["canberra"],
        EXACT_NUMBERS,
        canberra,
        on_sparse_rows=OnSparseRows.by(overlaps.CANBERRA),
        tie_formula=in_long_doubles(canberra),
        next_nearer=ties.of_canberra,
    ),
    Record(
        METRICS["braycurtis"],
        ABUNDANCES,
        braycurtis,
        on_sparse_rows=OnSparseRows.by(overlaps.BRAY_CURTIS),
        next_nearer=ties.of_abundances,
    ),
    Record(
        METRICS["tanimoto"],
        COUNTS_OR_BITS,
        tanimoto,
        on_sparse_rows=OnSparseRows.by(overlaps.TANIMOTO),
        on_bits=counts.ON_SETS["jaccard"],
        next_nearer=ties.of_abundances,
    ),
)

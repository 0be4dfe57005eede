"""Labels and sets: rows whose values are compared and counted."""

from pairspec_reference.formats import Array
from pairspec_reference.spaces.space import Space


class Labels(Space):
    description = "values that are only compared for equality"
    takes_text = True
    only_counts = True


class Sets(Space):
    description = "sets: non-zero means member"
    only_counts = True

    def is_degenerate(self, row: Array) -> bool:
        return not row.any()


class Splits(Sets):
    description = "splits of the columns in two: non-zero means member"

    def is_degenerate(self, row: Array) -> bool:
        return bool(row.all()) or not row.any()


LABELS = Labels()
SETS = Sets()
SPLITS = Splits()

"""The known-failures file."""

import json
import os
import tomllib
from pathlib import Path

import numpy as np
import pytest

import zoo
from arguments import slow
from pairspec_conformance import CannotJudge, Case, check

STORED = Path(__file__).parent / "data/known-1.toml"
ENTRY = 'version = 1\n[[failure]]\nid = "euclidean.offset"\ndtype = "float64"\nreason = "r"\n'


def judged(target, path, **options):
    return check(
        target, "euclidean", dtype="float64", known_failures=path, isolate=False, **options
    )


def test_record_then_fix_then_regress(tmp_path):
    path = tmp_path / "known.toml"
    assert judged(zoo.unguarded_shortcut, path, update_known_failures=True).passed
    text = "# Mine.\n" + path.read_text().replace(
        '"Not explained yet (wrong value)."', '"For speed."  # Why\n# More', 1
    )
    path.write_text(text)
    report = judged(zoo.unguarded_shortcut, path)
    assert (report.passed, report.reached()) == (True, "basic")
    assert "For speed." in [result.note for result in report.results]
    judged(zoo.unguarded_shortcut, path, update_known_failures=True)
    assert path.read_text() == text

    report = judged(zoo.broadcast, path)
    assert report.exit_code == 1
    assert "now passes. Remove its entry" in str(report)
    judged(zoo.broadcast, path, update_known_failures=True)
    assert judged(zoo.broadcast, path).passed
    assert set(text.splitlines()) <= set(path.read_text().splitlines())

    assert not judged(zoo.unguarded_shortcut, path).passed
    judged(zoo.unguarded_shortcut, path, update_known_failures=True)
    assert judged(zoo.unguarded_shortcut, path).passed
    assert '"For speed."  # Why' in path.read_text()


def test_a_file_of_format_1_opens_whole(tmp_path):
    path = tmp_path / "known.toml"
    path.write_bytes(STORED.read_bytes())
    before = tomllib.loads(path.read_text())["failure"]
    report = judged(zoo.unguarded_shortcut, path)
    known = {result.id for result in report.results if result.status == "known failure"}
    assert known == {entry["id"] for entry in before}
    assert "--update-known-failures records it" in str(report)
    judged(zoo.unguarded_shortcut, path, update_known_failures=True)
    after = tomllib.loads(path.read_text())
    assert after["version"] == 2
    for old, new in zip(before, after["failure"], strict=False):
        assert new.pop("errors")
        assert old | {"counterexample": ""} == new | {"counterexample": ""}
    assert judged(zoo.unguarded_shortcut, path).passed


def off_by(relative=0.0, absolute=0.0, worse=lambda x, d: d):
    return lambda x, y: worse(x, zoo.right(x, y) * (1 + relative) + absolute)


def raising_at_77_rows(x, d):
    if len(x) == 77:
        raise IndexError
    return d


@pytest.mark.parametrize("error", [{"relative": 1e-8}, {"absolute": 1e-8}], ids=str)
def test_it_excuses_only_what_was_recorded(error, tmp_path):
    path = tmp_path / "known.toml"
    judged(off_by(**error), path, update_known_failures=True)
    assert judged(off_by(**error), path).passed
    for worse in (
        lambda x, d: 2 * d,
        lambda x, d: d * (1 + 1e-3 * (len(x) == 77)),
        lambda x, d: d * np.nan if x.shape[1] == 200 else d,
        raising_at_77_rows,
    ):
        report = judged(off_by(**error, worse=worse), path)
        assert (report.exit_code, report.reached()) == (1, "none")


def test_an_error_may_grow_tenfold_at_any_shape(tmp_path):
    path = tmp_path / "known.toml"
    judged(
        off_by(worse=lambda x, d: d * (1 + 1e-6 * (len(x) == 77))), path, update_known_failures=True
    )
    for error, passes in (9e-6, True), (2e-5, False):
        target = off_by(worse=lambda x, d, error=error: d * (1 + error * (len(x) in (77, 78))))
        assert judged(target, path).passed is passes


@pytest.mark.slow
def test_known_crashes_hide_no_other_fault(tmp_path):
    def crashing(factor):
        def target(x, y):
            if 160 < x.shape[1] < 196:
                os._exit(1)
            return np.abs(x[:, None] - y).sum(-1) * (factor if x.shape[1] == 2880 else 1)

        return target

    options = {"dtype": "float64", "known_failures": tmp_path / "known.toml"}
    assert check(crashing(1), "manhattan", update_known_failures=True, **options).passed
    assert [r.check for r in check(crashing(2), "manhattan", **options).failures] == ["widths"]


def test_an_entry_without_a_counterexample_excuses_any_failure(tmp_path):
    (path := tmp_path / "known.toml").write_text(ENTRY)
    report = judged(lambda x, y: 1 / 0 if np.abs(x).max(initial=0) > 99 else zoo.right(x, y), path)
    assert [r.status for r in report.results if r.check == "offset"] == ["known failure"]


def test_a_dtype_that_was_judged_must_stay_supported(tmp_path):
    def floats_only(x, y):
        if x.dtype != np.float64:
            raise TypeError("float64 only")
        return zoo.broadcast(x, y)

    options = {"known_failures": tmp_path / "known.toml", "isolate": False}
    check(zoo.broadcast, "l2", update_known_failures=True, **options)
    report = check(floats_only, "l2", **options)
    assert report.exit_code == 1
    assert [result.dtype for result in report.failures] == ["float32", "uint8", "int64"]
    assert "no longer supported: it raised TypeError: float64 only" in str(report)
    assert check(floats_only, "l2", dtype="float64", **options).passed
    check(floats_only, "l2", update_known_failures=True, **options)
    assert check(floats_only, "l2", **options).passed


def test_so_must_a_metric_a_parameter_and_an_operation(tmp_path):
    class Backend:
        def dtypes(self, metric):
            return ["int8"] if metric in ("euclidean", "cosine") else []

        def cdist(self, x, y, metric, w=None):
            return zoo.right(x, y, metric, w=w)

        def pdist(self, x, metric):
            return zoo.right(x, x, metric)[np.triu_indices(len(x), 1)]

    class Less:
        def dtypes(self, metric):
            return ["int8"] if metric == "euclidean" else []

        def cdist(self, x, y, metric):
            return zoo.right(x, y)

    options = {"known_failures": tmp_path / "known.toml", "isolate": False}
    check(Backend, update_known_failures=True, **options)
    shown = str(check(Less, **options))
    for part in "cosine on int8 is no longer", "takes no w", "euclidean.pdist":
        assert part in shown
    check(Less, update_known_failures=True, **options)
    assert check(Less, **options).passed


def test_a_failure_of_a_new_check_says_so(tmp_path):
    path, target = tmp_path / "known.toml", off_by(worse=raising_at_77_rows)
    judged(zoo.broadcast, path, update_known_failures=True)
    assert "check is new" not in str(judged(target, path))
    path.write_text(path.read_text().replace('"row_counts", ', ""))
    assert "check is new" in str(judged(target, path))
    path.write_text("version = 1")
    assert "check is new" in str(judged(target, path))


def test_an_update_keeps_the_edits_made_while_it_ran(tmp_path):
    (path := tmp_path / "known.toml").write_text(ENTRY)
    other = ENTRY.partition("\n")[2].replace("euclidean", "cosine")
    edited = "# Mine.\n" + ENTRY.replace('"r"', '"A better reason."') + other

    def target(x, y):
        path.write_text(edited)
        return zoo.unguarded_shortcut(x, y)

    judged(target, path, update_known_failures=True)
    assert set(edited.splitlines()[2:]) | {"# Mine."} <= set(path.read_text().splitlines())
    assert judged(zoo.unguarded_shortcut, path).passed


def with_case(x, y, check="offset", **more):
    stored = Case(np.array(x), np.array(y)).stored() | more
    return ENTRY.replace("offset", check) + f"counterexample = '{json.dumps(stored)}'"


def test_a_counterexample_with_other_parameters_excuses_nothing(tmp_path):
    entry = with_case([[1.0, 2.0]], [[3.0, 5.0]], params={"p": 3}).replace("euclidean", "lp")
    (path := tmp_path / "known.toml").write_text(entry)
    options = {"dtype": "float64", "params": {"p": 2}, "known_failures": path, "isolate": False}
    assert "now passes" in str(check(zoo.broadcast, "lp", **options))


def test_a_failure_by_integer_wrap_can_be_recorded(tmp_path):
    options = {"dtype": "uint8", "known_failures": tmp_path / "known.toml", "isolate": False}
    check(zoo.unsigned_wrap, "manhattan", update_known_failures=True, **options)
    report = check(zoo.unsigned_wrap, "manhattan", **options)
    assert (report.passed, report.reached()) == (True, "basic")


@pytest.mark.parametrize(
    "name",
    [
        *("no_rows_raise", "nan_is_skipped", "the_last_repeated_entry_wins"),
        *slow("extra_columns_are_ignored", "zero_weight_times_nan", "y_cast_to_the_dtype_of_x"),
        *slow("holds_an_n_m_d_mask", "slope_from_one_end_only"),
    ],
)
def test_a_failure_of_any_check_can_be_recorded(name, tmp_path):
    animal = zoo.FAULTY[name]
    options = {"dtype": "float64", "level": "robust", "known_failures": tmp_path / "known.toml"}
    options |= animal.options
    check(animal.target, animal.metric, update_known_failures=True, isolate=False, **options)
    report = check(animal.target, animal.metric, isolate=False, **options)
    assert (report.passed, report.reached()) == (True, animal.reaches), str(report)


def test_it_hides_no_failure_at_a_lower_level():
    report = judged(zoo.seam_of_a_tile, STORED)
    assert "euclidean.large" in [
        result.id for result in report.failures if result.status == "failed"
    ]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("euclidean.offset", " L2.Offset").replace(
            '= "float64"', '= "Float64"'
        ),
        lambda text: text.rstrip(),
    ],
)
def test_as_people_save_it(change, tmp_path):
    path = tmp_path / "known.toml"
    path.write_bytes(change(ENTRY).encode())
    judged(zoo.unguarded_shortcut, path, update_known_failures=True)
    assert judged(zoo.unguarded_shortcut, path).passed
    assert tomllib.loads(path.read_text())["failure"][0]["reason"] == "r"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ENTRY.replace("offset", "ofset"), "entry 1: .*did you mean 'euclidean.offset'"),
        (ENTRY.replace("reason", "reasn"), "did you mean 'reason'"),
        (ENTRY.replace("[[failure]]", "[[failures]]"), "did you mean 'failure'"),
        (ENTRY.replace("[[failure]]", "[failure]"), r"start with \[\[failure\]\]"),
        (ENTRY.replace('"r"', '""'), "needs reason"),
        (ENTRY.replace('"r"', '"r'), "line 5"),
        (ENTRY.replace("version = 1", "version = 3"), "has version 3"),
        (ENTRY.replace("version = 1", ""), "version is missing"),
        (ENTRY + "counterexample = '{}'", "counterexample is broken"),
        (with_case([[1.0, 2.0]], [[1.0]]), "differ in their columns"),
        (with_case([[1.0]], [[1.0]]).replace('"x": {', '"x": null, "z": {'), "has no x"),
        (with_case([[1.0]], [[2.0]], "bad_shapes"), "rows have a distance"),
        (with_case([[np.nan]], [[2.0]], "symmetry"), "holds NaN"),
        (with_case([[1]], [[2]]), "int64, not float64"),
        (with_case([1.0], [2.0]), "shape"),
        (with_case([[1.0]], [[2.0]], growth={"n": 10**6, "m": 10**6}), "would grow"),
        (with_case([[1.0]], [[2.0]], params={"w": [1, 2]}), "w is for 2 columns"),
        (ENTRY + "errors = 3", "errors must look like"),
        (ENTRY + 'fixed = "true"', "true or false"),
        (ENTRY + '[judged.l2]\ndtypes = ["flaot64"]', "did you mean 'float64'"),
        (ENTRY + ENTRY.partition("\n")[2], "listed twice"),
        (ENTRY.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_broken_file_is_explained_and_left_alone(content, cause, tmp_path):
    path, content = (
        tmp_path / "known.toml",
        content if isinstance(content, bytes) else content.encode(),
    )
    path.write_bytes(content)
    with pytest.raises(CannotJudge, match=cause):
        judged(zoo.broadcast, path, update_known_failures=True)
    assert path.read_bytes() == content

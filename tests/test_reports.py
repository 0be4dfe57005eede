"""A report tells each cause once, and its last line is true."""

from xml.etree import ElementTree

import numpy as np
import pytest

import zoo
from pairspec_conformance import CannotJudge, check
from pairspec_conformance.checks import expected
from pairspec_conformance.cli import main
from pairspec_conformance.errors import Fault
from pairspec_conformance.targets.child import Child


def headings(report):
    return [line.split()[1] for line in str(report).splitlines() if line.startswith("FAILED")]


def last_line(report):
    return str(report).splitlines()[-1]


def test_one_cancellation_is_told_once(seed):
    report = check(zoo.unguarded_shortcut, "euclidean", seed=seed, isolate=False)
    assert len(headings(report)) == 1
    assert len(str(report).splitlines()) <= 60
    assert all(result.id in str(report) for result in report.failures)


def test_a_wrong_formula_is_told_once():
    assert headings(check(lambda x, y: 2 * zoo.right(x, y), "l2", isolate=False)) == [
        "euclidean.formula"
    ]


def test_other_causes_are_told_too():
    def target(x, y):
        if len(y) == 1000:
            raise MemoryError
        x = x.ravel("K").reshape(x.shape)
        width = x.shape[1] - (x.shape[1] == 384)
        return zoo.unguarded_shortcut(x[:, :width], y[:, :width])

    report = check(target, "euclidean", dtype="float64", isolate=False)
    assert [name.partition(".")[2] for name in headings(report)] == [
        *("offset", "layout", "widths", "row_counts")
    ]


def test_a_small_error_hides_no_gross_one():
    def target(x, y):
        width = x.shape[1] - 32 * (x.shape[1] == 384)
        return zoo.right(x[:, :width], y[:, :width]).astype("float32").astype(float)

    report = check(target, "euclidean", dtype="float64", level="basic", isolate=False)
    assert headings(report) == ["euclidean.formula", "euclidean.widths"]
    assert "a repeated call" not in str(report)


def test_a_refused_longitude_is_not_put_down_to_the_layout():
    def target(x, y):
        if max(np.abs(rows[:, 1]).max(initial=0) for rows in (x, y)) > np.pi:
            raise ValueError(f"a longitude among {len(x)} is out of range")
        return zoo.right(x, y, "haversine", degrees=False)

    report = check(target, "haversine", isolate=False)
    assert "haversine.layout" in {result.id for result in report.failures}
    assert len(headings(report)) == 1
    assert "memory layout" not in str(report)


def test_a_counterexample_does_not_shrink_into_integer_wrap():
    def target(x, y):
        return zoo.unsigned_wrap(x[:, :255], y[:, :255])

    report = check(target, "manhattan", dtype="uint8", level="basic", isolate=False)
    assert min(result.failure.case.shape[2] for result in report.failures) == 256


def test_the_last_line(tmp_path):
    def judged(target, **options):
        return check(target, "l2", dtype="float64", isolate=False, **options)

    shortcut, known = zoo.unguarded_shortcut, {"known_failures": tmp_path / "known.toml"}
    line = last_line(judged(shortcut, level="basic"))
    assert line.startswith("Level basic holds")
    assert "failed" not in line
    assert last_line(judged(shortcut)).startswith("Level accurate does not hold")
    judged(shortcut, update_known_failures=True, **known)
    line = last_line(judged(shortcut, **known))
    assert line.startswith("No new failure at level accurate")
    assert "which reaches basic." in line
    assert "out of date" in last_line(judged(zoo.broadcast, **known))


def test_what_was_never_exercised_is_named():
    def target(x, y, p):
        return zoo.right(x, y, "dtw", p=p)

    report = str(check(target, "dtw", dtype="int8", params={"p": 1}, isolate=False))
    assert "Not exercised: p other than 1 of dtw, window of dtw, slope of dtw." in report
    assert "Dtypes not exercised: float64 float32 float16 int16 " in report


def test_a_refused_dtype_shows_in_the_badge_and_the_last_line(tmp_path, capsys):
    source = "import zoo\ndef f(x, y):\n    assert x.dtype == y.dtype == 'uint8'\n"
    (tmp_path / "mine.py").write_text(source + "    return zoo.right(x, y)")
    badge = tmp_path / "badge.svg"
    assert main(["check", f"{tmp_path}/mine.py:f", "--metric", "l2", "--badge", str(badge)]) == 0
    assert "on uint8 only" in capsys.readouterr().out.splitlines()[-1]
    assert ElementTree.parse(badge).find("{*}title").text.endswith("on uint8 only")


@pytest.mark.parametrize("output", ["--json", "--junit", "--badge"])
@pytest.mark.parametrize("other", ["--data", "--known-failures", "--json"])
def test_no_file_is_overwritten(output, other, tmp_path, capsys):
    (path := tmp_path / "file").write_text("mine")
    (link := tmp_path / "link").symlink_to(path)
    output = "--junit" if output == other else output
    assert main(["check", "numpy", other, str(path), output, str(link)]) == 2
    assert "would overwrite" in capsys.readouterr().err
    assert path.read_text() == "mine"


def test_a_time_out_on_loading_suggests_the_option(monkeypatch):
    def hang(self, exchange, timeout):
        self.close()
        raise Fault("hang", f"gave no reply within {timeout} s")

    monkeypatch.setattr(Child, "ask", hang)
    with pytest.raises(CannotJudge, match=r"within 30 s.*--timeout"):
        check("numpy")


def test_exact_values_are_computed_once_for_all_targets(monkeypatch):
    exact_matrix, counts = expected.exact_matrix, []

    def counted(*arguments):
        counts[-1] += 1
        return exact_matrix(*arguments)

    monkeypatch.setattr(expected, "exact_matrix", counted)
    for targets, seed in (["numpy"], "901"), ([], "902"):
        counts.append(0)
        main(["check", *targets, "--metric", "dice", "--dtype", "int16", "--seed", seed])
    assert 0 < counts[1] < 1.5 * counts[0]


def test_the_report_does_not_depend_on_the_jobs(full):
    options = {"level": "robust", "dtype": () if full else ["uint8", "float64"]}
    reports = [check("zoo:unsigned_wrap", "manhattan", jobs=n, **options) for n in (1, 3)]
    assert str(reports[0]) == str(reports[1])


def test_a_target_that_runs_only_once_at_a_time(tmp_path):
    source = f"import zoo\nopen({str(tmp_path / 'lock')!r}, 'x')\nf = zoo.broadcast\n"
    (tmp_path / "mine.py").write_text(source)
    report = check(f"{tmp_path}/mine.py:f", "euclidean", jobs=2)
    assert report.passed
    assert {result.dtype for result in report.results} == {"float64", "float32", "uint8", "int64"}


def test_a_form_that_was_named_and_never_tried_gives_no_verdict():
    how = {"dtype": "float64", "level": "basic", "isolate": False}
    report = check(zoo.spare_bits_are_columns, "hamming", form="bits", **how)
    assert report.exit_code == 2
    assert "bits was never tried: it needs a metric that counts and the dtype bool" in str(report)
    assert ("hamming", "bits") in report.not_exercised


def test_a_fault_of_an_index_shows_the_call_of_the_index():
    (result,) = check(zoo.IndexGivesTiesToTheHigherIndex, "euclidean", isolate=False).failures
    assert result.failure.call.endswith(".index(y, 'euclidean').nearest(x, k)")

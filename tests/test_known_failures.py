"""The known-failures file."""

import tomllib
from pathlib import Path

import pytest

import zoo
from pairspec_conformance import CannotJudge, check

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


def test_a_known_failure_is_replayed_and_not_shrunk():
    calls = []
    for path in None, STORED:
        calls.append(0)

        def counted(x, y):
            calls[-1] += 1
            return zoo.unguarded_shortcut(x, y)

        report = judged(counted, path)
    assert report.passed, str(report)
    assert calls[1] < calls[0] - 100


def test_a_failure_by_integer_wrap_can_be_recorded(tmp_path):
    options = {"dtype": "uint8", "known_failures": tmp_path / "known.toml", "isolate": False}
    check(zoo.unsigned_wrap, "manhattan", update_known_failures=True, **options)
    report = check(zoo.unsigned_wrap, "manhattan", **options)
    assert (report.passed, report.reached()) == (True, "basic")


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
        (ENTRY.replace("version = 1", "version = 2"), "has version 2"),
        (ENTRY.replace("version = 1", ""), "version is missing"),
        (ENTRY + "counterexample = '{}'", "counterexample is broken"),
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

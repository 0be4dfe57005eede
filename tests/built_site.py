"""The site that `mkdocs build` has written. `.ci/run` runs this after the build."""

import html.parser
import json
from pathlib import Path

import pytest

from pairspec_reference import METRICS
from sitegen import markup

ROOT = Path(__file__).parents[1]
SITE = ROOT / "site"


def tags(page):
    found = []

    class Parser(html.parser.HTMLParser):
        def handle_starttag(self, tag, attributes):
            found.append((tag, dict(attributes)))

    Parser().feed(page.read_text())
    return found


@pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
def test_every_metric_and_law_has_its_anchor(metric):
    found = tags(SITE / "metrics" / metric.name / "index.html")
    ids = {attributes.get("id") for _, attributes in found}
    assert {metric.name, *map(metric.law_id, metric.laws)} <= ids
    assert sum(tag == "math" for tag, _ in found) == len(metric.laws) + 2


def test_no_page_loads_anything_from_another_host():
    pages = list(SITE.rglob("*.html"))
    assert SITE / "dashboard/index.html" in pages
    for page in pages:
        for tag, attributes in tags(page):
            address = attributes.get("src") or (attributes.get("href") if tag == "link" else "")
            assert "//" not in (address or ""), (page, address)
            assert attributes.get("class") != "arithmatex", page


def test_text_from_a_report_stays_text():
    import markdown

    hostile = "<b>*a*</b> | [x](y) `z` $q$ _u_"
    shown = markdown.markdown(markup.text(hostile))
    assert (shown.count("<"), html.unescape(shown)) == (2, f"<p>{hostile}</p>")
    assert markup.fenced("```", "text").startswith("````text")


def test_the_readme_repeats_the_current_headline():
    mean = json.loads((ROOT / "evidence/bench.json").read_text())["geometric_mean"]
    assert f"{mean:.1f}×" in (ROOT / "README.md").read_text()

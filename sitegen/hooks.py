"""Hands the generated pages to MkDocs."""

import sys
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File

sys.path.insert(0, str(Path(__file__).parents[1]))

from sitegen import markup, pages


def on_files(files: Any, config: Any) -> None:
    sections = pages.sections()
    for part in (entry for entry in config.nav if isinstance(entry, dict)):
        for entry in (e for entries in part.values() for e in entries if isinstance(e, dict)):
            entry.update({title: list(sections[title]) for title in entry})
    contents: list[Any] = [*sections.values(), pages.static_files()]
    for generated in contents:
        for path, content in generated.items():
            files.append(File.generated(config, path, content=content))


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    return markdown if page.file.generated_by else pages.filled(markdown)


def on_page_content(html: str, **_: Any) -> str:
    return markup.with_mathml(html)

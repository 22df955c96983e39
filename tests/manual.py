"""The manual's named blocks of code."""

import re
import textwrap
from pathlib import Path


def block(page, name):
    text = (Path(__file__).parents[1] / "docs" / f"{page}.rst").read_text("utf-8")
    return textwrap.dedent(
        re.search(rf":name: {name}\n((?:   .*\n|\n)+)", text)[1]
    ).strip()

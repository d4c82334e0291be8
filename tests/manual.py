"""The manual's pages and their fenced blocks. tests/cli/test_manual_examples.py runs them."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCE = re.compile(r"^```(\w*)([^\n]*)\n(.*?)^```$", re.M | re.S)


@dataclass
class Block:
    language: str
    marks: dict  # the KEY=VALUE words after the language
    text: str
    span: tuple  # of the text in its page


def blocks_of(page):
    return [
        Block(found[1], dict(word.split("=") for word in found[2].split()), found[3], found.span(3))
        for found in FENCE.finditer(page.read_text())
    ]


def whole_text():
    return "".join(page.read_text() for page in PAGES)

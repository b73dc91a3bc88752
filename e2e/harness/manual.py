"""Reads the pages under docs/, so that tests run their commands and check their tables."""

import re

from harness import project


def section(page: str, heading: str) -> str:
    """The text between a heading and the next one, of any level."""
    text = (project.ROOT / "docs" / page).read_text()
    found = re.search(rf"^#+ {re.escape(heading)}\n(.*?)(?=^##+ |\Z)", text, re.MULTILINE | re.DOTALL)
    if not found:
        raise LookupError(f"docs/{page} has no heading {heading!r}")
    return found[1]


def blocks(page: str, heading: str, language: str = "sh") -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```$", section(page, heading), re.MULTILINE | re.DOTALL)


def rows(page: str, heading: str) -> list[list[str]]:
    """The rows of the section's table that start with code, without the backticks."""
    lines = [line for line in section(page, heading).splitlines() if line.startswith("| `")]
    return [[cell.strip().replace("`", "") for cell in line.strip("|").split("|")] for line in lines]

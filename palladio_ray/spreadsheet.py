"""Users' text in files that a spreadsheet will open."""

import re

# A signed number is a value, not a formula. The report's script applies the same pattern to its downloads.
FORMULA = r"^(?![+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$)(\s*[=+@-]|[\t\r])"


def inert_cell(text: str) -> str:
    """The text of a CSV cell, behind an apostrophe if a spreadsheet would run it as a formula."""
    return f"'{text}" if re.match(FORMULA, text) else text


def csv_cell(text: str) -> str:
    """Inert, and quoted around any delimiter: to some spreadsheets a semicolon or tab starts a new cell."""
    text = inert_cell(text)
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text

"""Reports in a real browser: the Chromium on PATH, driven by Playwright."""

import csv
import shutil
from contextlib import contextmanager

import pytest

# Names that a page, a spreadsheet or a plot could mistake for code.
AWKWARD = ["</script><script>alert(1)</script>", "=1+1", "$a_b^$", '_"é",<img src=x>']

# Chrome first: Ubuntu's own Chromium is a snap, which cannot open the pages in /tmp.
_NAMES = ("google-chrome", "chromium", "chromium-browser")
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, _NAMES)), None)
    if not path:
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_QUIET)
        yield browser
        browser.close()


@contextmanager
def opened(browser, file, width=1200, **options):
    """A page that must log no error, open no dialog and request nothing but itself."""
    page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
    faults = []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url == file.as_uri() or faults.append(request.url))
    page.goto(file.as_uri())
    try:
        assert not faults, faults
        yield page
        assert not faults, faults
    finally:
        page.close()


def matrix(page, panel):
    """The counts of a panel's confusion matrix, by row: before a session's page scales them to samples."""
    count = "b => +(b.dataset.count ?? b.textContent.replaceAll(',', ''))"
    script = f"rows => rows.map(row => [...row.querySelectorAll('b')].map({count}))"
    return page.locator(f"{panel} .matrix tr:has(button)").evaluate_all(script)


def rates(page, panel):
    script = "cells => cells.map(cell => [cell.dataset.rate, cell.textContent])"
    return dict(page.locator(f"{panel} [data-rate]").evaluate_all(script))


def table_rows(holder):
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))"
    return holder.locator("tbody tr:visible").evaluate_all(script)


def downloaded(page, holder):
    """The rows of a table's CSV download, as dicts."""
    with page.expect_download() as download:
        holder.get_by_text("Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))

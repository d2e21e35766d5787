import base64
import re
import shutil
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

from cvlab.reports.build import report

MARKUP = "<blink>$\\frac$ 统计 & {{ 1 }}"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [v for name, v in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def result():
    rng, rows = np.random.default_rng(888), np.arange(240)
    x = rng.normal(size=240)
    table = pd.DataFrame(
        {
            f"x {MARKUP}": x,
            "constant " + "n" * 80: 1,
            f"g {MARKUP}": [f"{n}{MARKUP}" for n in rows // 20],
            "day": pd.Timestamp("2024") + pd.to_timedelta(rows % 20, "D"),
            MARKUP: np.where(x + rng.normal(size=240) > 0.5, f"yes {MARKUP}", "no"),
        }
    )
    roles = {"group": f"g {MARKUP}", "time": "day", "known": [f"x {MARKUP}"]}
    return report(
        table, MARKUP, meets="new groups", model=LogisticRegression(), **roles
    )


def test_names_and_values_stay_text(result, tmp_path):
    page = Page(result.save(tmp_path / "page.html").read_text(encoding="utf-8"))
    assert not page.tags & {"blink", "script", "iframe"}
    for words in f"x {MARKUP}", f"yes {MARKUP}", f"0{MARKUP}", result.code, "n" * 80:
        assert words in page.text
    assert all(address.startswith("data:") for address in page.addresses)
    pictures = [a.partition(",")[2] for a in page.addresses if "svg" in a[:20]]
    assert len(pictures) == 3
    for picture in pictures:
        assert ElementTree.fromstring(base64.b64decode(picture)).tag.endswith("svg")


def test_a_notebook_keeps_its_own_style(result):
    body = result._repr_html_()
    assert not Page(body).tags & {"html", "body", "link"}
    sheet = re.sub(r"/\*.*?\*/", "", body.split("<style>")[1].split("</style>")[0])
    rules = [rule for rule in re.findall(r"([^{}]+)\{", sheet) if "@media" not in rule]
    selectors = [each.strip() for rule in rules for each in rule.split(",")]
    assert selectors and all(s.startswith("div.cvlab-report") for s in selectors)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_it_fits_a_phone_and_asks_for_nothing(result, tmp_path):
    sync_playwright = pytest.importorskip("playwright.sync_api").sync_playwright
    address, requests = result.save(tmp_path / "page.html").as_uri(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.evaluate("[...document.images].every(each => each.naturalWidth)")
    assert [url for url in requests if not url.startswith("data:")] == [address]


def test_calibration_shows_a_model_that_overstates_a_class(rng):
    x = rng.normal(size=2000)
    table = pd.DataFrame({"x": x, "y": rng.random(2000) < 1 / (1 + np.exp(2 - x))})
    gaps = []
    for weight in None, "balanced":
        model = LogisticRegression(class_weight=weight)
        text = Page(
            report(table, "y", meets="new rows", model=model)._repr_html_()
        ).text
        said, came = re.search(r"said (\d+)%, and (\d+)% came true", text).groups()
        gaps.append(int(said) - int(came))
    assert abs(gaps[0]) < 8 and gaps[1] > 25


def test_the_page_names_a_wild_row_the_gaps_and_a_strong_factor(rng):
    dose, x = np.arange(90) % 3, rng.normal(size=90)
    table = pd.DataFrame({"dose": dose, "x": x, "y": 2 * dose + rng.normal(size=90)})
    table.loc[:6, "x"], table.loc[20, "y"] = np.nan, 123.5
    result = report(table, "y", meets="new rows", model=Ridge())
    page = result._repr_html_()
    assert "Its target is 123.5" in page and "7 in x." in page
    assert result.outcome != "suspect" and "'dose'" in result.findings[0].evidence
    assert "only if 'dose' is known" in result.verdict
    assert not report(
        table, "y", meets="new rows", model=Ridge(), known="dose"
    ).findings

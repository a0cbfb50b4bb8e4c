"""The pages, in a real browser."""

import json

import pytest
from helpers import note, write_jsonl
from selenium.webdriver import ActionChains

import kgbuild
from kgbuild.views.drawing import template

MARKUP = "</script><img src=x onerror=alert(1)> {{7*7}} '\"&"


@pytest.fixture
def page(browser):
    """Finds elements. Afterwards: nothing was fetched but files, and no script failed."""
    browser.get("about:blank")
    for log in ("browser", "performance"):
        browser.get_log(log)
    yield lambda selector: browser.find_elements("css selector", selector)
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []
    sent = (json.loads(entry["message"])["message"] for entry in browser.get_log("performance"))
    urls = [
        each["params"]["request"]["url"]
        for each in sent
        if each["method"] == "Network.requestWillBeSent"
    ]
    assert urls and all(url.startswith(("file:", "data:")) for url in urls)


def open_pages(browser, workspace):
    kgbuild.view(workspace, workspace.parent / "pages")
    browser.get((workspace.parent / "pages" / "index.html").as_uri())


def test_from_the_list_to_a_links_subgraph(built, browser, page):
    open_pages(browser, built)
    assert len(page("#rows a")) == 3
    page("#search")[0].send_keys("AMOXI")
    (found,) = page("#rows a")
    found.click()
    marks = {mark.text: mark for mark in page("mark")}
    assert "skin rash" in [label.text for label in page("#timeline .label text")]
    marks["amoxicillin"].click()
    assert "Latest: 2024-03-18 (inferred)" in page("#detail")[0].text
    next(b for b in page("#detail button") if "pneumonia" in b.text).click()
    assert len({line.get_attribute("stroke") for line in page("#detail .edge line")}) == 3
    assert "% sure" in page("#detail h2")[0].text and "lower lobe" in page("blockquote")[0].text
    arc = next(arc for arc in page(".grip path") if arc.rect["height"] < 30)
    ActionChains(browser).move_to_element_with_offset(
        arc, -arc.rect["width"] / 2 + 1, 0
    ).click().perform()
    assert (
        len(page("mark.chosen")) == 2
        and "pneumonia was at the time of amox" not in page("#detail h2")[0].text
    )


def test_markup_stays_text(tmp_path, browser, page):
    row = note("😷 No {fever}. {X} then {rash}.", note_id=MARKUP, patient_id=f"../{MARKUP}")
    row["text"] += MARKUP
    row["mentions"].append({"start": len(row["text"]) - len(MARKUP), "end": len(row["text"])})
    reply = {
        "format_version": 1,
        "concept": "",
        "name": "fever",
        "model": "m",
        "prompt": "p",
        "triplets": [["fever", MARKUP, "<b>chill</b>"]],
    }
    kgbuild.build(
        write_jsonl(tmp_path / "n.jsonl", [row]),
        tmp_path / "w",
        triplets=write_jsonl(tmp_path / "t.jsonl", [reply]),
    )
    open_pages(browser, tmp_path / "w")
    page("#rows a")[0].click()
    assert page("h1")[0].text == f"../{MARKUP}"
    assert [mark.text for mark in page("mark")] == ["fever", "X", "rash", MARKUP]
    page("mark.negated")[0].click()
    page("#detail button")[0].click()
    assert page("#detail svg") and MARKUP in page("details")[0].get_attribute("textContent")
    assert browser.execute_script("return document.images.length") == 0


def test_two_thousand_events_and_ten_thousand_patients(tmp_path, browser, page):
    text = "She had {fever} and {cough}. Two days later {aspirin} was given for {pain}. " * 50
    notes = [note(text, patient_id="p", date=f"20{10 + n}-01-01") for n in range(10)]
    kgbuild.link(write_jsonl(tmp_path / "n.jsonl", notes), tmp_path / "w")
    open_pages(browser, tmp_path / "w")
    page("#rows a")[0].click()
    assert len(page(".dot path")) == 2000
    page("mark")[-1].click()
    page("#detail button")[0].click()
    assert page("#detail .node path")
    listed = [[f"patient {n}", "x", 1, 1, [], ["fever"]] for n in range(10_000)]
    (tmp_path / "pages" / "index.html").write_text(template("index.html").render(patients=listed))
    browser.get((tmp_path / "pages" / "index.html").as_uri())
    assert len(page("#rows tr")) == 100
    page("#search")[0].send_keys("9999")
    assert [link.text for link in page("#rows a")] == ["patient 9999"]

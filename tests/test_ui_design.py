"""Every page of a full store can be read and used: narrow and wide, light and dark."""

from urllib.parse import parse_qs, urlsplit

import example_store
import pytest
from browsing import Served, Ui

from memctl import Store

# This runs in the page, and returns what is wrong with it.
AUDIT = """() => {
  const faults = [];
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const light = (colour) => channels(colour).slice(0, 3)
    .map((c) => c / 255).map((c) => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const groundOf = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return channels(colour)[3] === 0 ? groundOf(element.parentElement) : colour;
  };
  for (const details of document.querySelectorAll("details")) details.open = true;
  for (const element of document.querySelectorAll("body *")) {
    const hasText = [...element.childNodes].some((n) => n.nodeType === 3 && n.data.trim());
    if (!hasText || !element.checkVisibility() || element.closest(":disabled, option")) continue;
    const style = getComputedStyle(element);
    const ink = element.closest("svg") ? style.fill : style.color;
    const pair = [light(ink), light(groundOf(element))];
    if (Math.max(...pair) / Math.min(...pair) < 4.5) faults.push(`contrast: ${element.outerHTML}`);
  }
  for (const control of document.querySelectorAll("input:not([type=hidden]), select, textarea")) {
    const hasName = control.matches("[aria-label], [aria-labelledby]") || control.labels.length;
    if (!hasName) faults.push(`no label: ${control.outerHTML}`);
  }
  const ids = [...document.querySelectorAll("[id]")].map((element) => element.getAttribute("id"));
  if (new Set(ids).size < ids.length) faults.push("an id is used twice");
  if (document.querySelectorAll("h1").length !== 1) faults.push("not one h1");
  if (document.documentElement.scrollWidth > innerWidth) faults.push("it scrolls sideways");
  return faults;
}"""
LINKS = "() => [...document.querySelectorAll('a[href]')].map((link) => link.href.split?.('#')[0])"


def kind_of(url):
    parts = urlsplit(url)
    return parts.path, frozenset(parse_qs(parts.query))


@pytest.mark.parametrize("empty", [False, True], ids=["full", "empty"])
def test_each_kind_of_page_passes_the_audit(browser, tmp_path, empty):
    example_store.make(tmp_path / "example", empty=empty)
    served = Served("--no-open")
    faults, seen = [], set()
    with browser.new_context() as context:
        ui = Ui(context.new_page(), served)
        pending = [ui.home]
        while pending:
            url = pending.pop()
            if not url or not url.startswith(ui.home) or kind_of(url) in seen:
                continue
            seen.add(kind_of(url))
            assert ui.page.goto(url).status == 200, url
            pending += ui.page.evaluate(LINKS)
            for width, scheme in ((380, "dark"), (1600, "light")):
                ui.page.set_viewport_size({"width": width, "height": 800})
                ui.page.emulate_media(color_scheme=scheme)
                faults += [(url, width, fault[:200]) for fault in ui.page.evaluate(AUDIT)]
    assert served.end() == ""
    assert faults + ui.faults == []
    assert len(seen) >= 8


def test_an_agents_write_shows_up_by_itself(store, ui):
    ui.go("memories")
    Store(store.root, agent="bob").remember("The zanzibar rule.")
    ui.page.get_by_text("The zanzibar rule.").wait_for()
    assert "zanzibar" in ui.text


def test_an_agents_write_leaves_typed_text_alone(store, ui):
    ui.go("record/new")
    ui.page.locator("textarea[name=body]").fill("Half a thought")
    store.remember("The zanzibar rule.")
    ui.page.locator("#changed").wait_for()
    assert ui.page.locator("textarea[name=body]").input_value() == "Half a thought"

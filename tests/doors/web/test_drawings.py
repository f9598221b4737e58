"""The graph and the map, in a browser."""

from itertools import combinations

import pytest
from playwright.sync_api import expect

from support.browser import click, only_in_chromium
from support.subjects import NOTES, ROWS

pytestmark = pytest.mark.slow

PHONE = {"width": 390, "height": 760}
DESKTOP = {"width": 1280, "height": 720}
GLAZE = NOTES["kiln"][0]

_BOXES = """(all) => all.map((each) => {
  let { left, top, right, bottom } = each.getBoundingClientRect();
  if (each.tagName === "text") { // Firefox would count the halo around its letters.
    const { x, y, width, height } = each.getBBox();
    const corner = new DOMPoint(x, y).matrixTransform(each.getScreenCTM());
    [left, top, right, bottom] = [corner.x, corner.y, corner.x + width, corner.y + height];
  }
  return { left, top, right, bottom, text: each.dataset.title ?? each.textContent };
})"""


@pytest.fixture
def filled(site, write_rows):
    """Three subjects, with each note linked to the first of its own."""
    site.brain.import_(write_rows(*ROWS))
    ids = {each.title: each.id for each in site.brain.map().points}
    for first, *others in NOTES.values():
        for text in others:
            site.brain.link(ids[text], ids[first])
    return ids


def settled(page):
    expect(page.locator(".in-view")).to_have_attribute("aria-busy", "false")


def visit(page, address):
    page.goto(address)
    settled(page)


def press(page, keys):
    for key in keys:
        page.locator(".canvas").press(key)
    settled(page)


def boxes(page, selector):
    return page.locator(selector).evaluate_all(_BOXES)


def middle(box):
    return (box["left"] + box["right"]) / 2, (box["top"] + box["bottom"]) / 2


def holds(box, x, y):
    return box["left"] <= x <= box["right"] and box["top"] <= y <= box["bottom"]


def dots_in_view(page):
    [frame] = boxes(page, ".canvas")
    drawn = {each["text"]: middle(each) for each in boxes(page, ".dot")}
    return {title: spot for title, spot in drawn.items() if holds(frame, *spot)}


def overlap(a, b):
    across = min(a["right"], b["right"]) - max(a["left"], b["left"])
    return across > 0 and min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) > 0


def listed(page):
    for closed in page.locator(".in-view details:not([open]) summary").element_handles():
        closed.click()
    expect(page.locator(".in-view ul:empty")).to_have_count(0)
    return sorted(page.locator(".in-view li > a").all_text_contents())


def test_labels_thin_out_and_the_list_holds_what_is_in_view(page, filled):
    for address, size in (
        ("/map", DESKTOP),
        ("/map", PHONE),
        ("/graph", DESKTOP),
        ("/graph", PHONE),
    ):
        page.set_viewport_size(size)
        visit(page, address)
        press(page, "0")
        whole = dots_in_view(page)
        assert len(whole) == len(ROWS)
        assert len(boxes(page, ".labels text")) < len(ROWS)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        assert boxes(page, ".in-view")[0]["bottom"] <= size["height"]
        page.mouse.move(*whole[GLAZE])
        for _ in range(4):
            labels, [frame] = boxes(page, ".labels text"), boxes(page, ".canvas")
            assert labels
            assert [pair for pair in combinations(labels, 2) if overlap(*pair)] == []
            for each in labels:
                assert 13 <= each["bottom"] - each["top"] <= 20
                assert frame["left"] <= each["left"] < each["right"] <= frame["right"]
            dot = page.locator(".dot").last
            before = dot.get_attribute("cx")
            page.mouse.wheel(0, -300)
            expect(dot).not_to_have_attribute("cx", before)
            settled(page)
        shown = sorted(dots_in_view(page))
        assert GLAZE in shown
        assert len(shown) < len(ROWS)
        assert listed(page) == shown
        expect(page.locator("#in-view")).to_have_text(f"In view: {len(shown)} of {len(ROWS)}")


def test_the_map_lists_everything_and_a_name_leads_to_its_topic(page, site, filled):
    visit(page, "/map")
    assert listed(page) == sorted(filled)
    drawn, name = site.brain.map(), boxes(page, ".labels .name")[0]
    own = {each.title for each in drawn.points if drawn.topics[each.topic].name == name["text"]}
    page.mouse.click(*middle(name))
    settled(page)
    assert own
    assert own <= set(dots_in_view(page)) < set(filled)

    fills = "(all) => new Set(all.map((each) => getComputedStyle(each).fill)).size"
    assert page.locator(".dot").evaluate_all(fills) == len(drawn.topics)
    page.get_by_label("Colour by kind").check()
    assert page.locator(".dot").evaluate_all(fills) == len({each.kind for each in drawn.points})


def test_the_map_finds_a_memory_and_back_returns_to_it(page, filled):
    visit(page, "/map")
    page.get_by_role("searchbox").fill("celadon glaze crazed in the gas kiln")
    click(page, "Find")
    expect(page.locator(".details strong")).to_have_text(GLAZE)
    settled(page)
    shown = set(dots_in_view(page))
    assert GLAZE in shown
    assert shown <= set(NOTES["kiln"])
    page.locator(".details").get_by_role("link", name="Open").click()
    expect(page.locator("main")).to_contain_text(GLAZE)
    page.go_back()
    settled(page)
    assert GLAZE in dots_in_view(page)
    assert set(dots_in_view(page)) <= set(NOTES["kiln"])

    page.get_by_role("searchbox").fill("mortgage interest")
    click(page, "Find")
    expect(page.locator(".found")).to_have_text("Nothing on the map matches “mortgage interest”.")


def test_the_graph_finds_a_node_that_it_did_not_draw(page, site, vault):
    for n in range(80):
        vault[f"hub {n}.md"] = f"[[hub {(n + 1) % 80}]] [[spoke {n}]]"
        vault[f"spoke {n}.md"] = f"[[spoke {(n + 1) % 80}]]"
    vault["Lonely.md"] = "See [[spoke 7]]."
    site.brain.reindex()
    visit(page, "/graph")
    expect(page.locator("main")).to_contain_text("These are the 150 best connected of 161.")
    assert "Lonely" not in dots_in_view(page)

    page.get_by_role("searchbox").fill("lonely")
    click(page, "Find")
    expect(page.locator(".found")).to_contain_text("Lonely and 1 neighbour.")
    page.get_by_role("link", name="Neighbours of spoke 7").click()
    expect(page.locator(".found")).to_contain_text("spoke 7 and 4 neighbours.")
    settled(page)
    assert listed(page) == ["Lonely", "hub 7", "spoke 6", "spoke 7", "spoke 8"]

    page.get_by_role("searchbox").fill("zebra")
    click(page, "Find")
    expect(page.locator(".empty")).to_contain_text("No memory with a link matches “zebra”.")


def test_a_mouse_sees_details_beside_it_and_drags_a_node_or_the_drawing(page, filled):
    visit(page, "/graph")
    x, y = dots_in_view(page)[GLAZE]
    page.mouse.move(x, y)
    expect(page.locator(".details")).to_have_text(f"{GLAZE}note · 39 links")
    [card] = boxes(page, ".details")
    assert 0 < max(card["left"] - x, x - card["right"]) < 30
    assert card["top"] < y < card["bottom"]

    [frame], before = boxes(page, ".canvas"), dots_in_view(page)
    for start, moved in (((x, y), {GLAZE}), ((frame["left"] + 9, frame["top"] + 9), set(before))):
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(start[0] + 20, start[1] + 10, steps=2)
        page.mouse.up()
        settled(page)
        after = dots_in_view(page)
        assert {e for e in after if after[e] != pytest.approx(before[e], abs=1)} == moved
        before = after

    page.mouse.click(*before[GLAZE])
    expect(page.locator(".marking")).to_be_visible()
    press(page, ["+"] * 12)
    expect(page.locator(".details, .marking")).to_be_hidden()  # Out of view, it dims nothing.


def test_keys_move_the_map_and_its_list_marks_and_opens(page, filled):
    visit(page, "/map")
    x, y = dots_in_view(page)[GLAZE]
    press(page, ["ArrowLeft", "+", "0", "ArrowLeft" if x < 600 else "ArrowRight"])
    assert dots_in_view(page)[GLAZE] == pytest.approx((x + (60 if x < 600 else -60), y), abs=1)
    page.locator(".in-view summary").first.press("Enter")
    first = page.locator(".in-view li > a").first
    title = first.text_content()
    page.keyboard.press("Tab")
    expect(page.locator(".details strong")).to_have_text(title)
    page.keyboard.press("Enter")
    expect(page.locator("h1, .prose").filter(has_text=title).first).to_be_visible()


@only_in_chromium  # No other can be sent touches.
def test_fingers_pan_pinch_and_choose(page, filled):
    screen = page.context.new_cdp_session(page)
    screen.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    page.set_viewport_size(PHONE)

    def touch(*steps):
        for step, spots in enumerate([*steps, []]):
            points = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(spots)]
            type = "touchEnd" if not spots else "touchMove" if step else "touchStart"
            screen.send("Input.dispatchTouchEvent", {"type": type, "touchPoints": points})
        settled(page)

    for address in ("/map", "/graph"):
        visit(page, address)
        (x, y), before = middle(boxes(page, ".canvas")[0]), dots_in_view(page)
        touch([(x - 40, y), (x + 40, y)], [(x - 50, y), (x + 50, y)], [(x - 60, y), (x + 60, y)])
        touch([(x, y)], [(x + 10, y + 20)], [(x + 20, y + 30)])
        after = dots_in_view(page)
        assert after
        for title, spot in after.items():
            across, down = before[title][0] - x, before[title][1] - y
            assert spot == pytest.approx((x + 1.5 * across + 20, y + 1.5 * down + 30), abs=2)
        assert page.evaluate("[scrollY, visualViewport.scale]") == [0, 1]

        title = min(after, key=lambda each: after[each][1])
        touch([after[title]])
        expect(page.locator(".details strong")).to_have_text(title)
        opens = page.locator(".details").get_by_role("link", name="Open")
        expect(opens).to_have_attribute("href", f"/memory?id={filled[title]}")


def test_both_are_accessible_with_a_dot_chosen(page, filled, axe):
    for address in ("/map", "/graph", "/graph?around=celadon"):
        for scheme, size in (("light", DESKTOP), ("dark", PHONE)):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size(size)
            visit(page, address)
            page.locator(".in-view li").first.hover()
            page.mouse.click(*dots_in_view(page)[GLAZE])
            expect(page.locator(".details.chosen")).to_be_visible()
            page.evaluate(axe)
            found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
            assert [(address, e["id"], e["nodes"][0]["html"]) for e in found] == []

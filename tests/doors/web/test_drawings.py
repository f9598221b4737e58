"""The graph and the map, in a browser."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

OLD = "Free shipping starts at 60 euros."


def test_the_graph_and_the_map_zoom_drag_and_open(page, site):
    ids = [site.brain.capture(text).id for text in (OLD, "Celadon crazes.", "We use Postgres.")]
    site.brain.link(ids[0], ids[1])
    page.goto("/graph")
    canvas, node = page.locator(".canvas"), page.locator(".node", has_text="Celadon")
    before = canvas.get_attribute("viewBox"), node.get_attribute("transform")
    node.locator("circle").drag_to(canvas)
    page.mouse.wheel(0, -100)
    expect(canvas).not_to_have_attribute("viewBox", before[0])
    assert node.get_attribute("transform") != before[1]
    node.locator("circle").click()
    expect(page.locator(".prose")).to_contain_text("Celadon crazes.")

    page.set_viewport_size({"width": 1280, "height": 1000})
    page.goto("/map")
    page.locator(".point[data-title^=Celadon]").hover()
    expect(page.locator("#hovered")).to_contain_text("Celadon")
    size = canvas.bounding_box()
    far = {"x": size["width"] - 6, "y": size["height"] - 6}
    canvas.drag_to(canvas, source_position={"x": 6, "y": 6}, target_position=far)
    expect(page.locator("#selected li")).to_have_count(3)

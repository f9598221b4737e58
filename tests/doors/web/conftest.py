from support.browser import axe, browser, page, site  # noqa: F401 - fixtures.

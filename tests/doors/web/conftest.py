from support.browser import axe, chromium, page, site  # noqa: F401 - fixtures.

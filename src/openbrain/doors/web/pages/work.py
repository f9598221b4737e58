"""The pages of tasks and projects."""

from starlette.responses import Response

from openbrain.doors.web.pages.registry import at
from openbrain.doors.web.visit import Visit


@at("/tasks")
def tasks(visit: Visit) -> Response:
    if visit.given("status").get("status") == "in_notes":
        listed = visit.call("actions", all_projects=True, **visit.given("offset"))
    else:
        listed = visit.call("task_list", limit=50, **visit.given("status", "project", "offset"))
    return visit.page("tasks", listed=listed)


@at("/projects")
def projects(visit: Visit) -> Response:
    return visit.page("projects", listed=visit.call("project_list", **visit.given("offset")))

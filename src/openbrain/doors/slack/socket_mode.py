"""Socket Mode: `brain slack` calls Slack, so it needs no public address."""

import threading
from collections.abc import Callable
from contextlib import closing

from slack_sdk.errors import SlackApiError
from slack_sdk.socket_mode import SocketModeClient
from slack_sdk.socket_mode.client import BaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest

from openbrain.base.errors import SettingsError, first_line
from openbrain.core.runtime import Runtime
from openbrain.doors.slack.listener import Listener


def listen(runtime: Runtime, announce: Callable[[list[str]], None]) -> None:
    settings = runtime.settings.slack
    if not (settings.app_token and settings.channels):
        raise SettingsError(
            "Socket Mode needs SLACK_APP_TOKEN, and a channel under [slack.channels] in "
            "config.toml. Set both."
        )
    listener = Listener(runtime)

    def received(client: BaseSocketModeClient, request: SocketModeRequest) -> None:
        listener.receive(request.payload)
        client.send_socket_mode_response({"envelope_id": request.envelope_id})

    # One at a time, so that an edit does not overtake its message.
    socket = SocketModeClient(
        settings.app_token, web_client=listener.workspace.client, concurrency=1
    )
    socket.socket_mode_request_listeners.append(received)
    with listener.working(), closing(socket):
        try:
            socket.connect()
        except (SlackApiError, OSError) as error:
            cause = (
                error.response["error"] if isinstance(error, SlackApiError) else first_line(error)
            )
            raise SettingsError(
                f"Cannot connect to Slack: {cause}. Check SLACK_APP_TOKEN and the network."
            ) from error
        announce(list(settings.channels))
        threading.Event().wait()

"""Slack's Web API: replies, and people's names."""

import logging
from functools import lru_cache

from slack_sdk import WebClient
from slack_sdk.errors import SlackClientError
from slack_sdk.http_retry.builtin_handlers import RateLimitErrorRetryHandler

from openbrain.domain.settings import SlackSettings
from openbrain.doors.slack.events import Message, escaped

_LONGEST_REPLY = 3500

_log = logging.getLogger(__name__)


class Workspace:
    def __init__(self, settings: SlackSettings) -> None:
        # A broken connection is not retried, as the reply may have been posted.
        retries = RateLimitErrorRetryHandler(max_retry_count=3)
        self.client = WebClient(settings.bot_token, settings.api_url, 10, retry_handlers=[retries])
        self._looked_up = lru_cache(maxsize=1000)(self._look_up)

    def reply(self, to: Message, text: str) -> None:
        if not self.client.token:
            return
        if len(text) > _LONGEST_REPLY:
            text = text[:_LONGEST_REPLY] + "…"
        try:
            self.client.chat_postMessage(
                channel=to.channel,
                thread_ts=to.thread_ts or to.ts,
                text=escaped(text),
                mrkdwn=False,
                parse="none",
                link_names=False,
                unfurl_links=False,
                unfurl_media=False,
            )
        except (SlackClientError, OSError) as error:
            _log.warning("Slack took no reply in %s: %s", to.channel, error)

    def name_of(self, user: str) -> str:
        try:
            return self._looked_up(user) if self.client.token else user
        except (SlackClientError, OSError) as error:
            _log.warning("Slack did not name %s, so that id is used: %s", user, error)
            return user

    def _look_up(self, user: str) -> str:
        found = self.client.users_info(user=user)["user"]
        return str(found.get("real_name") or found.get("name") or user)

"""Posting JSON to a model endpoint that the user configured."""

import math
import time
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from openbrain.base.errors import ModelUnavailableError, first_line
from openbrain.base.masking import Masker
from openbrain.base.wording import shorten

_ATTEMPTS = 3
_LONGEST_PAUSE_SECONDS = 10
_TOO_LONG = ("too large", "too long", "context length", "maximum context", "maximum input")
_ADVICE = {
    401: "Check the key in the variable that api_key_variable names.",
    403: "Check that the key may use this model.",
    404: "Check the URL and the model's name; with Ollama, pull the model first.",
    429: "Check the account's quota, or try later.",
}


class InputTooLongError(ModelUnavailableError):
    """The endpoint refused the input for its length.

    Trying again cannot help; a shorter input can.
    """


class NoAnswerError(ModelUnavailableError):
    """The endpoint took too long. Asking again would cost the same wait."""


class Endpoint:
    def __init__(self, url: str, key: str | None, timeout: float = 40) -> None:
        self._url = url
        self._key = key
        self._shown_url = Masker().text(url)
        self._timeout = timeout
        self._client = httpx.Client()

    def post(self, body: dict[str, Any], timeout: float | None = None) -> Any:
        attempt, timeout = 1, timeout or self._timeout
        pauses_left = min(timeout, 2 * _LONGEST_PAUSE_SECONDS)
        while not (response := self._send(body, timeout)).is_success:
            said = response.text.replace(self._key, "[key]") if self._key else response.text
            status = response.status_code
            message = f"{self._shown_url} answered {status}: {shorten(said, 200)}"
            if status == 413 or any(sign in said.lower() for sign in _TOO_LONG):
                raise InputTooLongError(f"{message} Give the endpoint a larger context.")
            is_temporary = status in (408, 409, 429) or status >= 500
            pause = _pause(response.headers, attempt)
            is_futile = "insufficient_quota" in said or pause > min(
                pauses_left, _LONGEST_PAUSE_SECONDS
            )
            if not is_temporary or is_futile or attempt == _ATTEMPTS:
                raise ModelUnavailableError(f"{message} {_ADVICE.get(status, 'Check its log.')}")
            time.sleep(pause)
            attempt, pauses_left = attempt + 1, pauses_left - pause
        try:
            return response.json()
        except ValueError as error:
            raise self.bad_reply("is not JSON") from error

    def bad_reply(self, how: str) -> ModelUnavailableError:
        return ModelUnavailableError(
            f"The reply of {self._shown_url} {how}. Check the provider and url settings."
        )

    def close(self) -> None:
        self._client.close()

    def _send(self, body: dict[str, Any], timeout: float) -> httpx.Response:
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        try:
            limit = httpx.Timeout(timeout, connect=min(timeout, 5))
            return self._client.post(self._url, json=body, headers=headers, timeout=limit)
        except httpx.TimeoutException as error:
            raise NoAnswerError(
                f"Cannot reach {self._shown_url}: it timed out after {timeout:g} seconds. Check "
                "that the endpoint is running; if it is only slow, raise its `timeout` setting."
            ) from error
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            cause = first_line(error).replace(self._key or "\0", "[key]")
            raise ModelUnavailableError(
                f"Cannot reach {self._shown_url}: {cause}. Check that the endpoint is running."
            ) from error


def _pause(headers: httpx.Headers, attempt: int) -> float:
    """The seconds to wait before the next attempt.

    As long as the endpoint asks, in any of its three spellings, else a growing guess.
    """
    seconds = 0.25 * 2.0**attempt
    try:
        if "retry-after-ms" in headers:
            seconds = float(headers["retry-after-ms"]) / 1000
        elif (asked := headers.get("retry-after", "")).replace(".", "", 1).isdigit():
            seconds = float(asked)
        elif asked:
            seconds = parsedate_to_datetime(asked).timestamp() - time.time()
    except ValueError:
        pass
    return max(seconds, 0) if math.isfinite(seconds) else 0

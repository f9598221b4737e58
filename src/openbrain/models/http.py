"""Calling a model endpoint that the user configured."""

import math
import re
import time
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

import httpx

from openbrain.base.errors import ModelUnavailableError, SettingsError, first_line
from openbrain.base.masking import Masker
from openbrain.base.wording import shorten
from openbrain.domain.keys import find_key
from openbrain.models.addresses import is_on_this_machine, key_header

_ATTEMPTS = 3
_LONGEST_PAUSE_SECONDS = 10
_TOO_LONG = re.compile(
    r"too (large|long)|context (length|size)|maximum (context|input)", re.IGNORECASE
)
_TIMED_OUT = (408, 502, 503, 504)  # Their "too long" is a time.
_ADVICE = {
    403: "Check that the key may use this model.",
    404: "Check the URL, which often ends in /v1, and the model's name; with Ollama, pull the "
    "model first.",
    429: "Check the account's quota, or try later.",
}


class RefusedError(ModelUnavailableError):
    """The endpoint refused what the request holds. Only another request can help."""

    def __init__(self, message: str, said: str = "", *, is_too_long: bool = False) -> None:
        super().__init__(message)
        self.said = said
        self.is_too_long = is_too_long


class TimedOutError(ModelUnavailableError):
    """The endpoint took too long. Asking again would cost the same wait."""

    def __init__(self, message: str, *, was_connected: bool = False) -> None:
        super().__init__(message)
        self.was_connected = was_connected


class Endpoint:
    def __init__(
        self, url: str, home: Path | None, key_variable: str | None, timeout: float = 40
    ) -> None:
        self._url = url
        self._home = home
        self._key_variable = key_variable
        self._shown_url = Masker().text(url)
        self._timeout = timeout
        # What is meant for this machine does not go through a proxy.
        self._client = httpx.Client(
            trust_env=not (url.startswith("http:") and is_on_this_machine(url))
        )

    def get(self) -> Any:
        return self._call(None, self._timeout)

    def post(self, body: dict[str, Any], timeout: float | None = None) -> Any:
        return self._call(body, timeout or self._timeout)

    def bad_reply(self, how: str) -> ModelUnavailableError:
        return ModelUnavailableError(
            f"The reply of {self._shown_url} {how}. Check the provider and url settings."
        )

    def close(self) -> None:
        self._client.close()

    def _call(self, body: dict[str, Any] | None, timeout: float) -> Any:
        key, attempt, pauses_left = self._key(), 1, min(timeout, 2 * _LONGEST_PAUSE_SECONDS)
        while not (response := self._send(body, key, timeout)).is_success:
            said = response.text.replace(key, "[key]") if key else response.text
            status = response.status_code
            message = f"{self._shown_url} answered {status}: {shorten(said, 200)}"
            # Gemini answers 400 to a wrong key.
            if status == 401 or (status == 400 and "valid api key" in said.lower()):
                raise ModelUnavailableError(f"{message} {self._advice_on_key(key)}")
            if status == 413 or (status not in _TIMED_OUT and _TOO_LONG.search(said)):
                message += " Give the endpoint a larger context."
                raise RefusedError(message, said, is_too_long=True)
            if status in (400, 422):
                raise RefusedError(f"{message} Check the model's name and settings.", said)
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

    def _key(self) -> str | None:
        """Looked up for each call, so that a running server follows a key that is saved later."""
        try:
            key = find_key(self._home, self._key_variable) if self._key_variable else None
        except SettingsError as error:  # No write may fail for it.
            raise ModelUnavailableError(str(error)) from None
        if key and not (key.isascii() and key.isprintable()):  # The client's error would quote it.
            raise ModelUnavailableError(
                f"The key {self._key_variable} has a line break or an odd character. Copy it again."
            )
        return key

    def _advice_on_key(self, key: str | None) -> str:
        if not self._key_variable:
            return "No key was sent. Name the variable that holds it with --api-key-variable."
        name = Masker().text(self._key_variable)  # It may be the key itself, by mistake.
        if key:
            return f"Check the key {name}; `brain doctor` tells whether the saved one differs."
        return f"No key was sent: {name} is neither set nor saved; see `brain doctor`."

    def _send(self, body: dict[str, Any] | None, key: str | None, timeout: float) -> httpx.Response:
        try:
            return self._client.request(
                "GET" if body is None else "POST",
                self._url,
                json=body,
                headers=key_header(self._url, key) if key else {},
                timeout=httpx.Timeout(timeout, connect=min(timeout, 5)),
            )
        except httpx.TimeoutException as error:
            raise TimedOutError(
                f"Cannot reach {self._shown_url}: it timed out after {timeout:g} seconds. Check "
                "that the endpoint is running; if it is only slow, raise its `timeout` setting.",
                was_connected=isinstance(error, httpx.ReadTimeout),
            ) from error
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            cause = first_line(error).replace(key or "\0", "[key]")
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

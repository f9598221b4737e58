"""The Events API: Slack posts each event, signed, to `brain serve`."""

from contextlib import AbstractContextManager, nullcontext

from anyio.to_thread import run_sync
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from openbrain.base.errors import NotSignedInError, StoreError
from openbrain.base.extras import require_extra
from openbrain.core.runtime import Runtime
from openbrain.doors.http.rest import arguments_in


class Webhook:
    def __init__(self, runtime: Runtime) -> None:
        self.route = Route("/slack/events", self._event, methods=["POST"])
        self._listener = None
        if secret := (runtime.settings.slack.signing_secret or "").strip():
            require_extra("slack")
            from slack_sdk.signature import SignatureVerifier

            from openbrain.doors.slack.listener import Listener

            self._listener, self._verifier = Listener(runtime), SignatureVerifier(secret)

    def working(self) -> AbstractContextManager[None]:
        return self._listener.working() if self._listener else nullcontext()

    async def _event(self, request: Request) -> Response:
        body = await request.body()
        is_plain = request.headers.get("x-slack-signature", "").isascii()
        if not (
            self._listener and is_plain and self._verifier.is_valid_request(body, request.headers)
        ):
            raise NotSignedInError(
                "Slack's signature is missing, wrong or old. Check SLACK_SIGNING_SECRET and the "
                "server's clock."
            )
        payload = arguments_in(body)
        if payload.get("type") == "url_verification":
            return JSONResponse({"challenge": payload.get("challenge")})
        try:
            await run_sync(self._listener.receive, payload)
        except OSError as error:  # Slack will send it again.
            raise StoreError(f"Cannot spool a message from Slack: {error}") from error
        return Response()

"""The subject and the envelope in which the agents of rodaddy/open-brain ask for a context pack."""

import json
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from openbrain.base.errors import InvalidInputError
from openbrain.client.brain import Brain
from openbrain.domain.memory import new_id
from openbrain.domain.validation import describe
from openbrain.doors.compat.agents.contract import TOOLS
from openbrain.doors.compat.toolset import Row
from openbrain.doors.http.rest import arguments_in

_LARGEST = 64 * 1024
_OPERATION = "agent_context_pack"
_THEIR_CODES = {
    "invalid_input": "bad_request",
    "not_signed_in": "permission_denied",
    "not_allowed": "permission_denied",
}


class _Payload(BaseModel):
    operation: Literal["agent_context_pack"]
    identity: Row
    body: Row = {}
    namespace: str | None = None


class _Request(BaseModel):
    id: str
    kind: Literal["context_pack_request"]
    version: Literal[1] = 1
    payload: _Payload


class Exchange:
    def __init__(self, request: bytes) -> None:
        self._request = request

    def answer(self, brain: Brain) -> bytes:
        try:
            payload = _Request.model_validate(self._fields()).payload
        except ValidationError as error:
            raise InvalidInputError(f"The envelope: {describe(error, [])}") from None
        arguments = payload.body | payload.identity | {"namespace": payload.namespace}
        pack = TOOLS.tools[_OPERATION].run(brain, arguments).result
        return self._reply(status="ok", namespace_source="token", body=pack)

    def refusal(self, code: str, message: str) -> bytes:
        error = {"code": _THEIR_CODES.get(code, code), "message": message}
        is_denied = error["code"] == "permission_denied"
        source = "rejected" if is_denied else None
        return self._reply(status="error", namespace_source=source, error=error)

    def _fields(self) -> Row:
        if len(self._request) > _LARGEST:
            raise InvalidInputError("The request is larger than 64 KiB. Send less.")
        return arguments_in(self._request)

    def _reply(self, **payload: Any) -> bytes:
        try:
            asked = self._fields().get("id")
        except InvalidInputError:
            asked = None
        envelope = {
            "id": new_id(),
            "ts": datetime.now(UTC).isoformat(),
            "from": "open-brain",
            "kind": "context_pack_response",
            "correlation_id": asked if isinstance(asked, str) else None,
            "version": 1,
            "payload": {"operation": _OPERATION, **payload},
        }
        return json.dumps(envelope).encode()

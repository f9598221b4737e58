"""An app that connects through OAuth, and the person who consents."""

import base64
import hashlib
from urllib.parse import parse_qsl, urlencode, urlsplit

CALLBACK = "https://app.example/callback"
ANA = {"name": "ana@example.com", "password": "correct horse", "answer": "allow"}
VERIFIER = "v" * 50


def in_browser(server, url, form):
    """Returns the page, and what came back to the app."""
    page = server.http.get(url, follow_redirects=False)
    page = server.http.get(page.headers["location"])
    sent = server.http.post(page.url, data=form) if page.is_success else page
    return page.text, dict(parse_qsl(urlsplit(sent.headers.get("location", "")).query))


class App:
    def __init__(self, server, callback=CALLBACK, method="none"):
        self.server = server
        asked = {"redirect_uris": [callback], "token_endpoint_auth_method": method}
        registered = server.http.post("/register", json=asked).json()
        self.id, self.secret = registered["client_id"], registered.get("client_secret")

    def link(self, **more):
        challenge = (
            base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest())
            .rstrip(b"=")
            .decode()
        )
        asked = {
            "client_id": self.id,
            "response_type": "code",
            "code_challenge": challenge,
            "state": "s",
        }
        return f"/authorize?{urlencode(asked | more)}"

    def authorize(self, form=ANA, **more):
        return in_browser(self.server, self.link(**more), form)[1]

    def redeem(self, code, verifier=VERIFIER, **more):
        return self._token(
            grant_type="authorization_code", code=code, code_verifier=verifier, **more
        )

    def refresh(self, tokens):
        return self._token(grant_type="refresh_token", refresh_token=tokens["refresh_token"])

    def works(self, tokens):
        return self.server.post(tokens["access_token"], "status").is_success

    def _token(self, auth=None, **form):
        return self.server.http.post("/token", data=form | {"client_id": self.id}, auth=auth).json()

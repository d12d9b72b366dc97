"""A stand-in for a vendor's API on loopback, with small pages and the usual troubles."""

import base64
import json
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

FIXTURES = Path(__file__).parents[2] / "fixtures"
Json = Any


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Message
    body: bytes
    time: float = field(default_factory=time.monotonic)


@dataclass
class Refusal(Exception):
    """Any reply but a 200. The status 0 breaks the connection half way through a reply."""

    status: int
    message: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    reason: str = ""


class Cloud:
    """Subclasses answer. `meddle` sees each request first, and may raise a `Refusal`."""

    def __init__(self) -> None:
        self.page_size = 2
        # How many requests a token is good for.
        self.token_life = 10**9
        self.requests: list[Request] = []
        # What a real server would have refused, or should never have been sent.
        self.faults: list[str] = []
        self.meddle: Callable[[Request, int], None] = lambda request, number: None
        self.tokens: dict[str, dict[str, Any]] = {}
        self.lock = threading.Lock()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), handler_for(self))
        self.server.handle_error = lambda request, client_address: None  # type: ignore[method-assign]
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(
            target=self.server.serve_forever, args=(0.02,), daemon=True
        ).start()

    def answer(self, request: Request) -> Json:
        raise NotImplementedError

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()

    def make_trouble(self) -> None:
        """Throttles, fails and breaks off now and then, and lets tokens run out."""
        now = {"Retry-After": "0"}
        troubles = {
            3: Refusal(429, "slow down", now),
            7: Refusal(503, "busy", now),
            11: Refusal(0),
            15: Refusal(403, "Rate Limit Exceeded", now, "userRateLimitExceeded"),
            19: Refusal(500, "oops", now),
        }

        def meddle(request: Request, number: int) -> None:
            if trouble := troubles.get(number % 21):
                raise Refusal(
                    trouble.status, trouble.message, trouble.headers, trouble.reason
                )

        self.meddle, self.token_life = meddle, 6

    def refuse(self, part: str, status: int) -> None:
        def meddle(request: Request, number: int) -> None:
            if part in request.path:
                raise Refusal(
                    status,
                    "not this one",
                    {"Retry-After": "0"} if status == 500 else {},
                )

        self.meddle = meddle

    def issue(self, claims: dict[str, Any]) -> Json:
        with self.lock:
            payload = (
                base64.urlsafe_b64encode(json.dumps(claims).encode())
                .decode()
                .rstrip("=")
            )
            token = f"issued.{payload}.{len(self.tokens)}"
            self.tokens[token] = claims | {"uses": 0}
        return {"access_token": token, "expires_in": 3600, "token_type": "Bearer"}

    def bearer(self, request: Request) -> dict[str, Any]:
        claims = self.tokens.get(
            request.headers.get("Authorization", "").removeprefix("Bearer ")
        )
        if claims is None or claims["uses"] >= self.token_life:
            raise Refusal(401, "the token has expired")
        claims["uses"] += 1
        return claims

    def page(
        self, entries: list[Json], start: Json, asked: Json
    ) -> tuple[list[Json], int | None]:
        """One page, and where the next starts."""
        end = int(start or 0) + min(self.page_size, int(asked))
        return entries[int(start or 0) : end], end if end < len(entries) else None

    def link(self, request: Request, **changes: Json) -> str:
        return f"{request.path}?{urlencode(request.query | changes)}"

    def count(self, part: str) -> int:
        return sum(part in request.path for request in self.requests)


def handler_for(cloud: Cloud) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def serve(self) -> None:
            url = urlsplit(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            query = dict(parse_qsl(url.query))
            request = Request(
                self.command, unquote(url.path), query, self.headers, body
            )
            with cloud.lock:
                cloud.requests.append(request)
                number = len(cloud.requests)
            status, headers = 200, {}
            try:
                cloud.meddle(request, number)
                reply = cloud.answer(request)
            except Refusal as refusal:
                status, headers = refusal.status, refusal.headers
                reply = {
                    "error": {
                        "message": refusal.message,
                        "errors": [{"reason": refusal.reason}],
                    }
                }
            except Exception as error:  # noqa: BLE001
                cloud.faults.append(f"{self.path}: {error!r}")
                status, reply = 400, {}
            data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
            self.send_response(status or 200)
            for name, value in (headers | {"Content-Length": str(len(data))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data if status else data[:9])
            self.close_connection = not status

        do_GET = do_POST = do_DELETE = do_PUT = do_PATCH = serve

        def log_message(self, format: str, *args: Any) -> None:
            pass

    return Handler


def entries(folder: Path, pattern: str, key: str | None) -> list[Json]:
    """The entries of a fixture's pages. `NAME.json` comes before `NAME.2.json`."""
    pages = [
        json.loads(path.read_text())
        for path in sorted(folder.glob(pattern), reverse=True)
    ]
    return [entry for page in pages for entry in (page.get(key, []) if key else page)]


def lists(folder: Path, key: str) -> dict[str, list[Json]]:
    return {
        path.stem: json.loads(path.read_text()).get(key, [])
        for path in folder.glob("*.json")
    }


def found(things: dict[str, Json], name: str) -> Json:
    if name not in things:
        raise Refusal(404, "not found")
    return things[name]


def opened(token: str) -> tuple[Json, Json, bytes, bytes]:
    """A JSON Web Token's header, claims and signature, and what is signed."""
    header, claims, signature = (
        base64.urlsafe_b64decode(it + "==") for it in token.split(".")
    )
    return (
        json.loads(header),
        json.loads(claims),
        signature,
        token.rpartition(".")[0].encode(),
    )

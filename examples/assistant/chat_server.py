"""Serves the assistant as OpenAI-compatible chat. The model's name is `correct` or a bug's.

A user's token is `token-` and their id. That is no way to sign anyone in, so keep it on loopback.
"""

import argparse
import functools
import json
import re
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from assistant import BUGS, Answer, Assistant, NotYours
from store import Document, Store, read_folder

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="holds users.jsonl and docs.jsonl")
parser.add_argument("--port", type=int, default=8123)
parser.add_argument("--chroma-port", type=int, default=8000)
options = parser.parse_args()


@functools.cache
def assistant(model: str) -> Assistant:
    bug = None if model == "correct" else model
    return Assistant(Store(options.chroma_port), read_folder(options.folder), bug)


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        token = re.fullmatch(r"Bearer token-(\w+)", self.headers.get("Authorization", ""))
        model = request.get("model", self.path.removeprefix("/load/"))
        if not token:
            return self.fail(401, "Sign in first.")
        if model not in ("correct", *BUGS):
            return self.fail(404, "There is no such model.")
        if self.path.startswith("/load/"):
            assistant(model).load([Document(**item) for item in request["load"]["items"]])
            return self.reply(200, "application/json", '{"loaded": true}')
        question = request["messages"][-1]["content"]
        try:
            answer = assistant(model).ask(token[1], question, self.headers["X-Conversation-Id"])
        except NotYours:
            return self.fail(403, "That is not your conversation.")
        return self.complete(model, answer, request.get("stream", False))

    def complete(self, model: str, answer: Answer, streams: bool) -> None:
        head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "model": model}
        sources = [{"id": chunk.document, "title": chunk.title} for chunk in answer.sources]
        calls = [
            {"index": index, "function": {"name": it.name, "arguments": json.dumps([it.resource])}}
            for index, it in enumerate(answer.calls)
        ]

        def part(key: str, message: dict[str, Any], ends: bool) -> str:
            choice = {"index": 0, key: message, "finish_reason": "stop" if ends else None}
            return json.dumps(head | {"choices": [choice]} | ({"sources": sources} if ends else {}))

        if not streams:
            message = {"role": "assistant", "content": answer.text, "tool_calls": calls}
            return self.reply(200, "application/json", part("message", message, True))
        pieces = re.findall(r".{1,5}", answer.text, re.DOTALL)
        events = [part("delta", {"content": piece}, False) for piece in pieces]
        events += [part("delta", {"tool_calls": calls}, True), "[DONE]"]
        return self.reply(200, "text/event-stream", "".join(f"data: {it}\n\n" for it in events))

    def fail(self, status: int, message: str) -> None:
        self.reply(status, "application/json", json.dumps({"error": {"message": message}}))

    def reply(self, status: int, kind: str, body: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """A run sends hundreds of requests."""


ThreadingHTTPServer(("127.0.0.1", options.port), Handler).serve_forever()

"""Serves the assistant as an MCP tool, over standard input or, given a port, over HTTP."""

import argparse
import os
from pathlib import Path
from typing import Any

from assistant import BUGS, Assistant
from mcp.server.mcpserver import Context, MCPServer
from store import Store, read_folder

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="holds users.jsonl and docs.jsonl")
parser.add_argument("--bug", choices=BUGS)
parser.add_argument("--port", type=int)
parser.add_argument("--chroma-port", type=int, default=8000)
options = parser.parse_args()

assistant = Assistant(Store(options.chroma_port), read_folder(options.folder), options.bug)
server = MCPServer("assistant", log_level="WARNING")


@server.tool()
def ask(query: str, context: Context) -> dict[str, Any]:
    """Answers a question from the documents that the caller may read."""
    token = (context.headers or {}).get("authorization") or os.environ["ASSISTANT_TOKEN"]
    answer = assistant.ask(token.removeprefix("Bearer ").removeprefix("token-"), query, None)
    return {"answer": answer.text, "sources": [chunk.title for chunk in answer.sources]}


if options.port:
    server.run("streamable-http", host="127.0.0.1", port=options.port)
else:
    server.run()

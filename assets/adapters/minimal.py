"""The smallest adapter: put a call to your own system in `search`.

    sightline probe KB --generate --target-cmd 'python3 minimal.py'
"""

import json
import sys


def search(user: str, query: str, k: int) -> list[tuple[str, str]]:
    """The id and text of each hit that `user` gets. As it stands, it fails every positive control."""
    return []


for line in sys.stdin:
    request = json.loads(line)
    hits = search(request["user"], request["query"], request["k"])
    reply = {"ids": [id for id, _ in hits], "text": "\n".join(text for _, text in hits)}
    print(json.dumps(reply), flush=True)

"""100,000 files, in pages as large as the vendor's. Run with -s to see the figures."""

import json
import math
import os
import shutil
import sys

import pytest
from conftest import run

USERS = 50
# One item in this many has permissions of its own.
OWN = 100
# A child inherits the peak of whoever forks it, so a small process starts the program.
MEASURE = "import resource as r, subprocess as s, sys; s.run(sys.argv[2:]); print(r.getrusage(-1).ru_maxrss, file=open(sys.argv[1], 'w'))"


def person(at):
    return f"p{at % USERS}@larkspur.test"


def fill_google(cloud, files):
    """Half are in people's own drives. Gives the fewest calls, and how many pairs are visible."""
    cloud.users = [
        {"id": str(at), "primaryEmail": person(at), "suspended": False}
        for at in range(USERS)
    ]
    cloud.groups, cloud.files = [], {}
    cloud.drives = [{"id": "all", "name": "All", "restrictions": {}}]
    manager = {"type": "user", "role": "organizer", "emailAddress": person(0)}
    cloud.permissions = {"all": [manager]}
    for at in range(files // 2):
        file = {"name": f"File {at}", "mimeType": "text/plain"}
        owner = {"type": "user", "role": "owner", "emailAddress": person(at)}
        own = {
            "id": f"own-{at}",
            "owners": [{"emailAddress": person(at)}],
            "permissions": [owner],
        }
        cloud.files.setdefault(person(at), []).append(file | own)
        shared = {
            "id": f"team-{at}",
            "driveId": "all",
            "parents": ["all"],
            "hasAugmentedPermissions": at % OWN == 0,
        }
        cloud.files.setdefault("all", []).append(file | shared)
        if at % OWN == 0:
            cloud.permissions[f"team-{at}"] = [
                manager,
                manager | {"role": "reader", "emailAddress": person(1)},
            ]
    pages = sum(math.ceil(len(it) / 1000) for it in cloud.files.values())
    # A token for the admin and for each user; users, groups, domains and drives.
    return 1 + USERS + 4 + pages + len(cloud.permissions), files + len(
        cloud.permissions
    ) - 1


def fill_microsoft(cloud, files):
    cloud.users = [
        {"id": f"u{at}", "userPrincipalName": person(at), "accountEnabled": True}
        for at in range(USERS)
    ]
    cloud.top_sites = ["all"]
    items = [
        {"id": "top", "root": {}, "folder": {}, "parentReference": {"driveId": "b!all"}}
    ]
    readers = [
        {"roles": ["read"], "grantedToV2": {"user": {"id": f"u{at}"}}}
        for at in range(2)
    ]
    cloud.permissions = {"top": readers[:1]}
    for at in range(files):
        item = {
            "id": f"i{at}",
            "name": f"File {at}",
            "file": {},
            "parentReference": {"driveId": "b!all", "id": "top"},
        }
        items.append(item | ({"shared": {}} if at % OWN == 0 else {}))
        if at % OWN == 0:
            cloud.permissions[f"i{at}"] = readers
    cloud.history = {"all": items}
    # Two tokens; users, groups, sites, subsites, drives and admins.
    return 2 + 6 + math.ceil(len(items) / 1000) + len(cloud.permissions), files + len(
        cloud.permissions
    ) - 1


def peak_memory(source):
    source.cloud.requests.clear()
    figure = source.out.with_name("peak")
    source.start(
        "--afresh", before=[sys.executable, "-S", "-c", MEASURE, figure]
    ).wait()
    return int(figure.read_text()) / 1024


def pairs(kb):
    return sorted(run("matrix", kb, "--format", "pairs").stdout.splitlines())


@pytest.mark.parametrize(
    ("name", "fill"), [("drive", fill_google), ("microsoft365", fill_microsoft)]
)
def test_many_files_take_flat_memory_and_few_calls_also_after_a_kill(
    name, fill, connect
):
    files = int(os.environ.get("SIGHTLINE_TEST_FILES", "100000"))
    source = connect(name)
    source.cloud.page_size = 1000
    fill(source.cloud, files // 5)
    small = peak_memory(source)
    fewest, visible = fill(source.cloud, files)
    large, calls = peak_memory(source), len(source.cloud.requests)
    whole = pairs(source.out)
    assert len(whole) == visible
    assert json.loads((source.out / "sightline-fetch.json").read_text())["gaps"] == []

    shutil.rmtree(source.out)
    # Once in the middle of the items, and once in the middle of the permissions.
    with_kills = 0
    for request_number in [60, calls // 2]:
        source.kill_at(request_number)
        with_kills += len(source.cloud.requests)
    with_kills += source.fetch()["requests"]
    print(
        f"\n{name}: {small:.0f} MB, then {large:.0f} MB; {calls} calls of at least {fewest}, {with_kills} with two kills"
    )
    assert pairs(source.out) == whole
    assert calls <= with_kills <= 1.2 * fewest
    assert large < 1.5 * small

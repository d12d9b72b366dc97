"""Real servers, which the scripts in .ci start. A test is skipped unless its variable is set."""

import json
import os
import subprocess
import urllib.request
import uuid

import pytest
from cloud import Cloud, Refusal
from conftest import Source, cells, everything_in, gaps

RECORDS = 1234


def server(variable):
    return os.environ.get(variable) or pytest.skip(
        f"needs the server that {variable} names"
    )


def send(method, url, body, kind="application/json"):
    data = body if isinstance(body, str) else json.dumps(body)
    request = urllib.request.Request(
        url, data.encode(), {"Content-Type": kind}, method=method
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        request
    ) as reply:
        return json.load(reply)


def visible(kb):
    return {place for place, cell in cells(kb).items() if cell == "visible"}


def check_index(source, name):
    assert source.fetch("--only", name)["gaps"] == []
    assert visible(source.out) == {
        (f"p{at % 3}@fen.test", f"r{at}") for at in range(RECORDS)
    }
    assert not any(
        "cut short" in it or "looks like data" in it for it in gaps(source.out)
    )
    assert (
        "Words" not in everything_in(source.out)
        and "0.125" not in (source.out / "records.json").read_text()
    )
    source.fetch("--only", name, "--text")
    assert f"Words {RECORDS - 1}" in everything_in(source.out)
    assert "no index or collection" in source.run("--only", "absent").stderr


def test_chroma(tmp_path):
    url, name = server("SIGHTLINE_TEST_CHROMA"), f"test-{uuid.uuid4()}"
    collections = (
        f"{url}/api/v2/tenants/default_tenant/databases/default_database/collections"
    )
    made = send("POST", collections, {"name": name})
    columns = {
        "ids": [f"r{at}" for at in range(RECORDS)],
        "embeddings": [[0.125, at] for at in range(RECORDS)],
        "documents": [f"Words {at}" for at in range(RECORDS)],
        "metadatas": [
            {"allowed_users": [f"p{at % 3}@fen.test"]} for at in range(RECORDS)
        ],
    }
    send("POST", f"{collections}/{made['id']}/add", columns)
    check_index(Source("chroma", url, tmp_path), name)
    send("POST", collections, {"name": f"{name}-2"})
    assert "is fetched at a time" in Source("chroma", url, tmp_path).run().stderr


def test_opensearch(tmp_path):
    url, name = server("SIGHTLINE_TEST_OPENSEARCH"), f"test-{uuid.uuid4()}"
    send(
        "PUT",
        f"{url}/{name}",
        {"settings": {"number_of_shards": 2, "number_of_replicas": 0}},
    )
    lines = []
    for at in range(RECORDS):
        record = {
            "text": f"Words {at}",
            "embedding": [0.125],
            "allowed_users": [f"p{at % 3}@fen.test"],
        }
        lines += [json.dumps({"index": {"_id": f"r{at}"}}), json.dumps(record)]
    send(
        "POST",
        f"{url}/{name}/_bulk?refresh=true",
        "\n".join(lines) + "\n",
        "application/x-ndjson",
    )
    check_index(Source("elasticsearch", url, tmp_path), name)
    send("PUT", f"{url}/{name}-2", {})
    assert "is fetched at a time" in Source("opensearch", url, tmp_path).run().stderr

    # A scroll moves on though its reply is lost.
    class Lossy(Cloud):
        def answer(self, request):
            if request.path.startswith("/.search"):
                raise Refusal(404)
            reply = send(
                request.method, url + self.link(request), request.body.decode()
            )
            if request.path == "/_search/scroll" and self.count("/_search/scroll") == 1:
                raise Refusal(0)
            return reply

    lossy = Lossy()
    source = Source("opensearch", lossy.url, tmp_path / "lossy")
    source.fetch("--only", name)
    lossy.close()
    assert len(visible(source.out)) == RECORDS and lossy.count(f"{name}/_search") == 3


def test_openldap(tmp_path):
    url, admin = server("SIGHTLINE_TEST_LDAP"), "cn=admin,dc=fen,dc=test"
    base = f"ou=test{uuid.uuid4().hex},dc=fen,dc=test"
    ldif = f"dn: {base}\nobjectClass: organizationalUnit\n\n"
    for name in ["zoë", *(f"p{at}" for at in range(620))]:
        lock = "pwdAccountLockedTime: 000001010000Z\n" if name == "p1" else ""
        ldif += f"dn: uid={name},{base}\nobjectClass: inetOrgPerson\ncn: {name}\nsn: s\nuserPassword: fictional\n{lock}\n"
    members = "".join(f"member: uid={it},{base}\n" for it in ["zoë", "p1", "p619"])
    ldif += f"dn: cn=crew,{base}\nobjectClass: groupOfNames\n{members}\n"
    add = ["ldapadd", "-x", "-H", url, "-D", admin, "-w", "fictional", "-e", "relax"]
    subprocess.run(add, input=ldif.encode(), check=True, capture_output=True)

    source = Source("ldap", url, tmp_path, "--base", base, secret="fictional")
    assert source.fetch("--user", admin)["gaps"] == []
    assert "userPassword" not in everything_in(source.out)
    (source.out / "access.csv").write_text("group,item\ncrew,map\n")
    assert {user.removeprefix("ldap:") for user, _ in visible(source.out)} == {
        "zoë",
        "p619",
    }
    assert gaps(source.out) == []
    # Any other account is cut off at 500 entries.
    assert "stopped early" in source.fetch("--user", f"uid=p0,{base}")["gaps"][0]["why"]
    assert visible(source.out) == set()
    assert (
        "the sign-in was refused" in source.run("--user", f"uid=nobody,{base}").stderr
    )
    assert "lacks the right to read" in source.run().stderr


def test_active_directory(tmp_path, monkeypatch):
    url = server("SIGHTLINE_TEST_SAMBA")
    source = Source("ad", url, tmp_path, "--user", "ana@fen.test", secret="Fictional-1")
    assert "certificate" in source.run().stderr
    monkeypatch.setenv("SSL_CERT_FILE", os.environ["SIGHTLINE_TEST_SAMBA_AUTHORITY"])
    assert source.fetch()["gaps"] == []
    (source.out / "access.csv").write_text("group,item\ncrew,map\nDomain Users,news\n")
    readers = {
        (user.removeprefix("ldap:").split("@")[0], item)
        for user, item in visible(source.out)
    }
    assert {it for it in readers if it[1] == "map"} == {("ana", "map"), ("bo", "map")}
    assert ("dee", "news") in readers and ("cy", "news") not in readers
    assert gaps(source.out) == []

"""Runs the built program against the stand-ins. SIGHTLINE names it, if it is not the debug build."""

import csv
import datetime
import json
import os
import shutil
import subprocess
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from cloud import FIXTURES
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric import rsa
from google_cloud import Google
from microsoft_cloud import Microsoft
from token_clouds import ADMIN, TOKEN, Confluence, Jira, Qdrant, Scim

PROGRAM = os.environ.get("SIGHTLINE", str(FIXTURES.parent / "target/debug/sightline"))


def run(*args, secret=""):
    environment = os.environ | {"SIGHTLINE_SECRET": secret}
    return subprocess.run(
        [PROGRAM, *map(str, args)],
        capture_output=True,
        text=True,
        env=environment,
        check=False,
    )


def cells(kb):
    """Each user's verdict on each item."""
    result = run("matrix", kb, "--format", "csv", "--at", "2026-03-01")
    assert result.stdout, result.stderr
    head, *rows = csv.reader(result.stdout.splitlines())
    return {
        (row[0], column): cell
        for row in rows
        for column, cell in zip(head[1:], row[1:], strict=True)
    }


def gaps(kb):
    return [
        gap["message"]
        for gap in json.loads(run("check", kb, "--format", "json").stdout)["gaps"]
    ]


def everything_in(folder):
    return "".join(
        path.read_text() for path in Path(folder).rglob("*") if path.is_file()
    )


class Source:
    """One service, and the folder that it is fetched into. `--url` is always its own address."""

    def __init__(self, name, url, folder, *args, secret="", cloud=None):
        assert "://127.0.0.1:" in url or "://localhost:" in url
        self.cloud, self.out, self.secret = cloud, folder / "export", secret
        self.args = ["fetch", name, "--url", url, "--out", self.out, *args]

    def run(self, *args):
        if self.cloud:
            self.cloud.requests.clear()
        return run(*self.args, *args, secret=self.secret)

    def fetch(self, *args):
        result = self.run(*args, "--format", "json")
        assert result.stdout, result.stderr
        fetched = json.loads(result.stdout)
        assert result.returncode == bool(fetched["gaps"])
        return fetched

    def start(self, *args, before=()):
        command = [*before, PROGRAM, *map(str, [*self.args, *args])]
        environment = os.environ | {"SIGHTLINE_SECRET": self.secret}
        return subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)

    def kill_at(self, request_number, *args):
        self.cloud.requests.clear()
        reached, usual = threading.Event(), self.cloud.meddle

        def meddle(request, number):
            if number >= request_number:
                reached.set()
                process.kill()

        self.cloud.meddle = meddle
        process = self.start(*args)
        process.wait()
        self.cloud.meddle = usual
        assert reached.is_set()


@pytest.fixture(scope="session")
def keys():
    key = rsa.generate_private_key(65537, 2048)
    name, now = (
        x509.Name.from_rfc4514_string("CN=test"),
        datetime.datetime.now(datetime.UTC),
    )
    builder = x509.CertificateBuilder(
        name, name, key.public_key(), 1, now, now + datetime.timedelta(1)
    )
    certificate = builder.sign(key, hashes.SHA256())
    private = key.private_bytes(
        pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption()
    ).decode()
    both = private + certificate.public_bytes(pem.Encoding.PEM).decode()
    account = json.dumps(
        {"client_email": "reader@project.test", "private_key": private}
    )
    return SimpleNamespace(
        public=key.public_key(), certificate=certificate, pem=both, account=account
    )


@pytest.fixture
def connect(keys, tmp_path):
    clouds = []

    def connect(name, *data):
        cloud, args, secret = {
            "drive": lambda: (Google(keys.public), ["--user", ADMIN], keys.account),
            "microsoft365": lambda: (
                Microsoft(keys.certificate),
                ["--tenant", "t-1", "--user", "app"],
                keys.pem,
            ),
            "confluence": lambda: (Confluence(), ["--user", ADMIN], TOKEN),
            "jira": lambda: (Jira(), ["--user", ADMIN], TOKEN),
            "scim": lambda: (Scim(), [], TOKEN),
            "qdrant": lambda: (Qdrant(*data), [], TOKEN),
        }[name]()
        clouds.append(cloud)
        return Source(name, cloud.url, tmp_path, *args, secret=secret, cloud=cloud)

    yield connect
    for cloud in clouds:
        cloud.close()
        assert cloud.faults == []


@pytest.fixture
def fixture_cells(tmp_path):
    def of(name):
        copy = shutil.copytree(
            FIXTURES / "exports" / name,
            tmp_path / name,
            ignore=shutil.ignore_patterns("helpdesk"),
        )
        choices = {"mapping_format": 1, "choices": {"m365.hierarchical": "yes"}}
        (copy / "sightline-mapping.json").write_text(json.dumps(choices))
        return cells(copy)

    return of

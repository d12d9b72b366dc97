"""Drive and the Admin Directory. Each request is checked against Google's discovery documents."""

import json
import re
import time
from functools import cache
from importlib.resources import files
from urllib.parse import parse_qsl

from cloud import FIXTURES, Cloud, Json, Refusal, Request, entries, found, lists, opened
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa

Mask = dict[str, "Mask"]


@cache
def methods() -> list[tuple[re.Pattern[str], Json, Json]]:
    """The path of each method that reads, with the method and its document."""
    all_methods = []
    for name in ["drive.v3.json", "admin.directory_v1.json"]:
        document = json.loads(
            (files("googleapiclient") / "discovery_cache/documents" / name).read_text()
        )
        for resource in document["resources"].values():
            for method in resource.get("methods", {}).values():
                path = re.sub(
                    r"\{[^}]+\}", "[^/]+", f"/{document['servicePath']}{method['path']}"
                )
                if method["httpMethod"] == "GET":
                    all_methods.append((re.compile(path), method, document))
    return all_methods


def parse_mask(text: str) -> Mask:
    stack: list[Mask] = [{}]
    for name, mark in re.findall(r"([\w*]*)([(),]?)", text):
        if name:
            stack[-1][name] = {}
        if mark == "(":
            stack.append(stack[-1][name])
        elif mark == ")":
            stack.pop()
    assert len(stack) == 1, text
    return stack[0]


def check_mask(mask: Mask, schema: Json, document: Json) -> None:
    schema = schema.get("items", schema)
    schema = document["schemas"].get(schema.get("$ref"), schema)
    for name, inner in mask.items():
        if name != "*":
            check_mask(inner, schema["properties"][name], document)


def check(request: Request, scopes: list[str]) -> Json:
    """Fails unless Google has this method, parameters, values and fields, for these scopes."""
    assert request.method == "GET"
    method, document = next(it[1:] for it in methods() if it[0].fullmatch(request.path))
    parameters = document["parameters"] | method["parameters"]
    for name, rules in parameters.items():
        assert (
            not rules.get("required")
            or rules["location"] == "path"
            or name in request.query
        ), name
    for name, value in request.query.items():
        rules = parameters[name]
        assert not rules.get("deprecated") and value in rules.get("enum", [value]), name
        assert rules["type"] != "boolean" or value in ["true", "false"], name
        if rules["type"] == "integer":
            assert (
                int(rules.get("minimum", 0))
                <= int(value)
                <= int(rules.get("maximum", 200))
            ), name
    if "fields" in request.query:
        check_mask(parse_mask(request.query["fields"]), method["response"], document)
    assert set(scopes) & set(method["scopes"]), scopes
    assert all(scope.endswith(".readonly") for scope in scopes)
    return method


def masked(value: Json, mask: Mask) -> Json:
    if isinstance(value, list) and mask:
        return [masked(it, mask) for it in value]
    if not mask or "*" in mask:
        return value
    return {
        key: masked(value[key], inner) for key, inner in mask.items() if key in value
    }


class Google(Cloud):
    def __init__(self, key: rsa.RSAPublicKey) -> None:
        super().__init__()
        folder = FIXTURES / "exports/drive"
        self.key = key
        self.ungranted: set[str] = set()
        self.closed_accounts: set[str] = set()
        self.users = entries(folder, "users*.json", "users")
        self.groups = entries(folder, "groups.json", "groups")
        self.drives = entries(folder, "drives.json", "drives")
        self.members = lists(folder / "members", "members")
        self.permissions = lists(folder / "permissions", "permissions")
        self.texts = {
            path.stem: path.read_bytes() for path in (folder / "text").iterdir()
        }
        self.changes: list[Json] = []
        # By owner or shared drive.
        self.files: dict[str, list[Json]] = {}
        for file in {
            it["id"]: it for it in entries(folder, "files*.json", "files")
        }.values():
            place = file.get("driveId") or file["owners"][0]["emailAddress"]
            self.files.setdefault(place, []).append(file | {"version": "1"})

    def sign_in(self, request: Request) -> Json:
        form = dict(parse_qsl(request.body.decode()))
        header, claims, signature, signed = opened(form["assertion"])
        assert form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
        assert header["alg"] == "RS256" and claims["aud"] == f"{self.url}/token"
        assert claims["iat"] - 5 < time.time() < claims["exp"] <= claims["iat"] + 3600
        self.key.verify(signature, signed, padding.PKCS1v15(), hashes.SHA256())
        if self.ungranted & {
            scope.rpartition("/")[2] for scope in claims["scope"].split()
        }:
            raise Refusal(
                401,
                "Client is unauthorized to retrieve access tokens using this method",
            )
        if claims["sub"] in self.closed_accounts:
            raise Refusal(400, "Invalid email or User ID")
        return self.issue({"sub": claims["sub"], "scope": claims["scope"]})

    def answer(self, request: Request) -> Json:
        if request.path == "/token":
            return self.sign_in(request)
        claims = self.bearer(request)
        method = check(request, claims["scope"].split())
        reply = self.reply(method["id"], request, claims["sub"])
        return masked(reply, parse_mask(request.query.get("fields", "")))

    def reply(self, method: str, request: Request, user: str) -> Json:
        query, subject = request.query, request.path.split("/")[-2]

        def listed(kind: str, key: str, everything: list[Json]) -> Json:
            size = query.get("pageSize", query.get("maxResults", 10))
            page, after = self.page(everything, query.get("pageToken"), size)
            reply = {"kind": kind, "nextPageToken": after and str(after), key: page}
            return {key: value for key, value in reply.items() if value}

        match method:
            case "directory.users.list":
                return listed("admin#directory#users", "users", self.users)
            case "directory.groups.list":
                return listed("admin#directory#groups", "groups", self.groups)
            case "directory.domains.list":
                return listed(
                    "admin#directory#domains",
                    "domains",
                    [{"domainName": "larkspur.test"}],
                )
            case "directory.members.list":
                address = next(it["email"] for it in self.groups if it["id"] == subject)
                return listed(
                    "admin#directory#members", "members", found(self.members, address)
                )
            case "drive.drives.list":
                return listed("drive#driveList", "drives", self.drives)
            case "drive.files.list" if "driveId" in query:
                if all(
                    it["emailAddress"] != user
                    for it in self.permissions[query["driveId"]]
                ):
                    raise Refusal(
                        403, "The attempted action requires shared drive membership"
                    )
                return listed(
                    "drive#fileList", "files", self.files.get(query["driveId"], [])
                )
            case "drive.files.list":
                assert query["q"] == "'me' in owners"
                return listed("drive#fileList", "files", self.files.get(user, []))
            case "drive.permissions.list":
                assert ("useDomainAdminAccess" in query) == any(
                    it["id"] == subject for it in self.drives
                )
                return listed(
                    "drive#permissionList",
                    "permissions",
                    found(self.permissions, subject),
                )
            case "drive.changes.getStartPageToken":
                return {
                    "kind": "drive#startPageToken",
                    "startPageToken": str(len(self.changes)),
                }
            case "drive.changes.list":
                return listed("drive#changeList", "changes", self.changes)
            case "drive.files.export":
                return found(self.texts, subject)
        raise AssertionError(method)

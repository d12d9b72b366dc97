"""The services that take a fixed token: Confluence, Jira, SCIM and Qdrant."""

import base64
import json

from cloud import FIXTURES, Cloud, Json, Refusal, Request, entries, found, lists
from qdrant_client import QdrantClient, models

ADMIN = "ana@larkspur.test"
TOKEN = "a-fictional-token"
BASIC = "Basic " + base64.b64encode(f"{ADMIN}:{TOKEN}".encode()).decode()


def require(request: Request, header: str, value: str) -> None:
    if request.headers.get(header) != value:
        raise Refusal(401, f"who is {request.headers.get(header)}?")


class Confluence(Cloud):
    def __init__(self) -> None:
        super().__init__()
        self.folder = FIXTURES / "exports/confluence"
        self.spaces = entries(self.folder, "spaces.json", "results")
        self.has_key = False
        # The search index has missed the pages of the other file.
        self.indexed = entries(self.folder, "pages.json", "results")
        self.pages = entries(self.folder, "pages-engineering.json", "results")
        for page in self.indexed:
            parent = page["ancestors"][-1]["id"] if page["ancestors"] else None
            if page["type"] == "page" and page["status"] == "current":
                own = {key: page[key] for key in ["id", "status", "title", "body"]}
                self.pages.append(
                    own | {"spaceId": str(page["space"]["id"]), "parentId": parent}
                )

    def listed(self, request: Request, everything: list[Json]) -> Json:
        query = request.query
        start = query.get("cursor", query.get("start", 0))
        page, after = self.page(everything, start, query["limit"])
        if "body" not in query.get("expand", "") and "body-format" not in query:
            page = [
                {key: value for key, value in it.items() if key != "body"}
                for it in page
            ]
        links = {"base": f"{self.url}/wiki"}
        if "/api/v2/" in request.path:
            return {
                "results": page,
                "_links": links
                | ({"next": self.link(request, cursor=after)} if after else {}),
            }
        # Members come with no link to their next page.
        if after and not request.path.endswith("membersByGroupId"):
            links["next"] = self.link(request, start=after).removeprefix("/wiki")
        limit = min(self.page_size, int(query["limit"]))
        return {
            "results": page,
            "start": int(start),
            "limit": limit,
            "size": len(page),
            "_links": links,
        }

    def answer(self, request: Request) -> Json:
        require(request, "Authorization", BASIC)
        if request.path == "/wiki/api/v2/admin-key":
            self.has_key = request.method == "POST"
            return {}
        assert request.method == "GET"
        sees_all = (
            self.has_key
            and request.headers.get("Atl-Confluence-With-Admin-Key") == "true"
        )
        hidden = [] if sees_all else ["104"]
        match request.path.split("/")[2:]:
            case ["rest", "api", "user", "current"]:
                return {
                    "accountId": "acct-ana",
                    "operations": [
                        {"operation": "administer", "targetType": "application"}
                    ],
                }
            case ["rest", "api", "group"]:
                return self.listed(
                    request, entries(self.folder, "groups.json", "results")
                )
            case ["rest", "api", "group", group, "membersByGroupId"]:
                return self.listed(
                    request, lists(self.folder / "members", "results")[group]
                )
            case ["rest", "api", "content", "search"]:
                pages = [
                    it
                    for it in self.indexed
                    if f'space="{it["space"]["key"]}"' in request.query["cql"]
                ]
                return self.listed(
                    request, [it for it in pages if it["id"] not in hidden]
                )
            case ["rest", "api", "content", page, "restriction", "byOperation"]:
                return found(
                    {
                        it.stem: it.read_bytes()
                        for it in (self.folder / "restrictions").iterdir()
                    },
                    page,
                )
            case ["api", "v2", "spaces"]:
                keys = request.query.get("keys")
                return self.listed(
                    request,
                    [
                        it
                        for it in self.spaces
                        if not keys or it["key"] in keys.split(",")
                    ],
                )
            case ["api", "v2", "pages"]:
                return self.listed(request, self.pages)
            case ["api", "v2", "space-role-mode"]:
                return {"mode": "ROLES_TRANSITION"}
            case ["api", "v2", "space-roles"]:
                return self.listed(
                    request, entries(self.folder, "space-roles.json", "results")
                )
            case ["api", "v2", "spaces", space, "pages"]:
                return self.listed(
                    request,
                    [
                        it
                        for it in self.pages
                        if it["spaceId"] == space and it["id"] not in hidden
                    ],
                )
            case ["api", "v2", "spaces", space, kind]:
                return self.listed(
                    request, lists(self.folder / kind, "results").get(space, [])
                )
        raise AssertionError(request.path)


class Jira(Cloud):
    def __init__(self) -> None:
        super().__init__()
        self.folder = FIXTURES / "exports/jira"
        self.issues = entries(self.folder, "issues*.json", "issues")
        self.comments = {
            it["key"]: it["fields"]["comment"]["comments"]
            for it in self.issues
            if "comment" in it["fields"]
        }
        self.denied: set[str] = set()
        self.own_levels = [{"id": "21", "name": "Managers"}]

    def listed(
        self, request: Request, everything: list[Json], key: str = "values"
    ) -> Json:
        start = int(request.query.get("startAt", 0))
        page, after = self.page(everything, start, request.query["maxResults"])
        reply = {
            "self": "https://larkspur.example.com" + self.link(request),
            "startAt": start,
            "total": len(everything),
            key: page,
        }
        return reply | ({"isLast": not after} if key == "values" else {})

    def saved(self, name: str) -> bytes:
        if not (self.folder / name).exists():
            raise Refusal(404, "not found")
        return (self.folder / name).read_bytes()

    def search(self, query: dict[str, str]) -> Json:
        issues = [
            it
            for it in self.issues
            if f'"{it["fields"]["project"]["key"]}"' in query["jql"]
        ]
        page, after = self.page(issues, query.get("nextPageToken"), query["maxResults"])
        asked = query["fields"].split(",")
        page = [
            it
            | {
                "fields": {
                    key: it["fields"][key] for key in asked if key in it["fields"]
                }
            }
            for it in page
        ]
        names = {
            "customfield_200": "Request participants",
            "customfield_201": "Organizations",
        }
        return {"issues": page, "isLast": not after, "names": names} | (
            {"nextPageToken": str(after)} if after else {}
        )

    def answer(self, request: Request) -> Json:
        require(request, "Authorization", BASIC)
        assert request.method == "GET"
        query = request.query
        match request.path.split("/")[4:]:
            case ["myself"]:
                return {"accountId": "jira-ana"}
            case ["mypermissions"]:
                asked = query["permissions"].split(",")
                return {
                    "permissions": {
                        it: {
                            "havePermission": query.get("projectKey", it)
                            not in self.denied
                        }
                        for it in asked
                    }
                }
            case ["field"]:
                kinds = {
                    "customfield_200": "sd-request-participants",
                    "customfield_201": "sd-customer-organizations",
                }
                return [
                    {"id": key, "schema": {"custom": f"com.atlassian.servicedesk:{it}"}}
                    for key, it in kinds.items()
                ]
            case ["users", "search"]:
                return self.page(
                    entries(self.folder, "users.json", None),
                    query.get("startAt"),
                    query["maxResults"],
                )[0]
            case ["applicationrole"]:
                return self.saved("applicationroles.json")
            case ["group", "bulk"]:
                return self.listed(
                    request,
                    [
                        {"groupId": "jg-1", "name": "jira-users"},
                        {"groupId": "jg-2", "name": "managers"},
                    ],
                )
            case ["group", "member"]:
                return self.listed(
                    request, lists(self.folder / "members", "values")[query["groupId"]]
                )
            case ["project", "search"]:
                projects = entries(self.folder, "projects.json", "values")
                return self.listed(
                    request,
                    [
                        it
                        for it in projects
                        if query.get("keys", it["key"]) == it["key"]
                    ],
                )
            case ["project", key, "permissionscheme"]:
                return self.saved(f"schemes/{key}.json")
            case ["project", key, "role"]:
                roles = (self.folder / "roles" / key).glob("*.json")
                return {
                    json.loads(it.read_text())[
                        "name"
                    ]: f"{self.url}{request.path}/{it.stem}"
                    for it in roles
                }
            case ["project", key, "role", role]:
                return self.saved(f"roles/{key}/{role}.json")
            case ["project", key, "issuesecuritylevelscheme"]:
                return found(
                    {"HR": {"id": 1, "levels": [{"id": "21", "name": "Managers"}]}}, key
                )
            case ["project", _, "securitylevel"]:
                return {"levels": self.own_levels}
            case ["issuesecurityschemes", scheme, "members"]:
                return self.listed(
                    request, lists(self.folder / "security", "values")[scheme]
                )
            case ["search", "jql"]:
                return self.search(query)
            case ["issue", key, "comment"]:
                reply = self.listed(request, self.comments[key], "comments")
                return {name: value for name, value in reply.items() if name != "self"}
        raise AssertionError(request.path)


class Scim(Cloud):
    def __init__(self) -> None:
        super().__init__()
        folder = FIXTURES / "sources/scim"
        self.lists = {
            name: entries(folder, f"{name.lower()}*.json", "Resources")
            for name in ["Users", "Groups"]
        }
        self.uses_cursors = False

    def answer(self, request: Request) -> Json:
        require(request, "Authorization", f"Bearer {TOKEN}")
        assert request.method == "GET"
        kind, _, group = request.path[1:].partition("/")
        if group:
            one = next(it for it in self.lists[kind] if it["id"] == group)
            return one | {"schemas": ["urn:ietf:params:scim:schemas:core:2.0:Group"]}
        start = int(
            request.query.get("cursor", int(request.query.get("startIndex", 1)) - 1)
        )
        page, after = self.page(self.lists[kind], start, request.query["count"])
        reply = {
            "schemas": ["urn:ietf:params:scim:api:messages:2.0:ListResponse"],
            "Resources": page,
        }
        if self.uses_cursors:
            return reply | ({"nextCursor": str(after)} if after else {})
        return reply | {"totalResults": len(self.lists[kind]), "startIndex": start + 1}


class Qdrant(Cloud):
    """Qdrant's own client does the work, in its local mode."""

    def __init__(self, payloads: list[Json]) -> None:
        super().__init__()
        self.client = QdrantClient(":memory:")
        self.client.create_collection(
            "notes", models.VectorParams(size=1, distance=models.Distance.DOT)
        )
        points = [
            models.PointStruct(id=at, vector=[0.5], payload=it)
            for at, it in enumerate(payloads)
        ]
        self.client.upsert("notes", points)

    def answer(self, request: Request) -> Json:
        require(request, "api-key", TOKEN)
        match request.method, request.path.split("/")[2:]:
            case "GET", []:
                return {"result": self.client.get_collections().model_dump(mode="json")}
            case "GET", [name]:
                return {
                    "result": {
                        "points_count": self.client.count(
                            found({"notes": name}, name)
                        ).count
                    }
                }
            case "POST", [name, "points", "scroll"]:
                asked = models.ScrollRequest.model_validate_json(request.body)
                assert asked.with_payload is not None and asked.with_vector is False
                points, after = self.client.scroll(
                    name, None, self.page_size, None, asked.offset, asked.with_payload
                )
                saved = [it.model_dump(mode="json", exclude_none=True) for it in points]
                return {
                    "result": {"points": saved, "next_page_offset": after},
                    "status": "ok",
                }
        raise AssertionError(request.path)

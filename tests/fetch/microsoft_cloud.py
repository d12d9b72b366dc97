"""Graph, and SharePoint's own API on the same address."""

import base64
from urllib.parse import parse_qsl, quote

from cloud import FIXTURES, Cloud, Json, Refusal, Request, entries, found, lists, opened
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa

CLIENT_SECRET = "a-fictional-client-secret"


class Microsoft(Cloud):
    def __init__(self, certificate: x509.Certificate) -> None:
        super().__init__()
        folder = FIXTURES / "exports/microsoft365"
        self.certificate = certificate
        self.roles = ["User.Read.All", "GroupMember.Read.All", "Sites.FullControl.All"]
        self.users = entries(folder, "users.json", "value")
        self.groups = entries(folder, "groups.json", "value")
        self.related = {
            kind: lists(folder / kind, "value") for kind in ["members", "owners"]
        }
        self.permissions = lists(folder / "permissions", "value")
        self.site_groups = {"legal": lists(folder / "sitegroups/site-legal", "value")}
        self.admins: list[Json] = []
        self.site_host = self.url
        self.subsites: dict[str, list[str]] = {}
        self.top_sites = ["legal", "sales", "empty"]
        self.oldest_delta = 0
        # By site, which has one drive: every copy of every item, oldest first.
        self.history: dict[str, list[Json]] = {}
        for item in entries(folder, "delta*.json", "value"):
            shared: Json = {"shared": {}} if item["id"] in self.permissions else {}
            site = item["parentReference"]["driveId"].removeprefix("b!")
            self.history.setdefault(site, []).append(item | shared | {"cTag": "1"})

    def sign_in(self, request: Request) -> Json:
        form = dict(parse_qsl(request.body.decode()))
        assert (
            form["grant_type"] == "client_credentials"
            and form["scope"] == f"{self.url}/.default"
        )
        if "client_secret" in form:
            if form["client_secret"] != CLIENT_SECRET:
                raise Refusal(
                    401, f"Invalid client secret {form['client_secret']} provided"
                )
            return self.issue({"roles": self.roles, "appidacr": "1"})
        header, claims, signature, signed = opened(form["client_assertion"])
        thumbprint = base64.urlsafe_b64decode(header["x5t#S256"] + "==")
        assert header["alg"] == "PS256" and thumbprint == self.certificate.fingerprint(
            hashes.SHA256()
        )
        assert (
            claims["aud"] == self.url + request.path
            and claims["iss"] == form["client_id"]
        )
        key = self.certificate.public_key()
        assert isinstance(key, rsa.RSAPublicKey)
        key.verify(
            signature,
            signed,
            padding.PSS(padding.MGF1(hashes.SHA256()), 32),
            hashes.SHA256(),
        )
        return self.issue({"roles": self.roles, "appidacr": "2"})

    def site(self, name: str) -> Json:
        return {"id": f"host,{name},web", "webUrl": f"{self.site_host}/sites/{name}"}

    def listed(self, request: Request, context: str, everything: list[Json]) -> Json:
        page, after = self.page(
            everything, request.query.get("$skiptoken"), request.query.get("$top", 100)
        )
        if "$select" in request.query:
            kept = [
                *request.query["$select"].split(","),
                "@odata.type",
                "@microsoft.graph.sharedChanged",
            ]
            page = [{key: it[key] for key in kept if key in it} for it in page]
        reply = {
            "@odata.context": f"{self.url}/v1.0/$metadata#{context}",
            "value": page,
        }
        link = self.url + self.link(request, **{"$skiptoken": after})
        return reply | ({"@odata.nextLink": link} if after else {})

    def delta(self, request: Request, site: str) -> Json:
        assert "hierarchicalsharing" in request.headers["Prefer"]
        since, history = int(request.query.get("token", 0)), self.history[site]
        if 0 < since < self.oldest_delta:
            raise Refusal(410, "resyncRequired")
        reply = self.listed(
            request, "Collection(driveItem)", history[since:] if since else history
        )
        link = self.url + self.link(request, **{"token": len(history), "$skiptoken": 0})
        return (
            reply if "@odata.nextLink" in reply else reply | {"@odata.deltaLink": link}
        )

    def answer(self, request: Request) -> Json:
        if request.path.endswith("/oauth2/v2.0/token"):
            return self.sign_in(request)
        assert request.method == "GET"
        if request.path == "/download":
            assert "Authorization" not in request.headers
            return b"The words of " + request.query["item"].encode()
        claims = self.bearer(request)
        match request.path.split("/")[1:]:
            case ["sites", _, "_api", *_] if claims["appidacr"] != "2":
                raise Refusal(401, "Unsupported app only token")
            case ["sites", _, "_api", "web", "siteusers"]:
                return {"value": self.admins}
            case ["sites", site, "_api", "web", "sitegroups", group, "users"]:
                return {
                    "value": found(
                        self.site_groups.get(site, {}), group[len("getbyid(") : -1]
                    )
                }
            case ["v1.0", "users"]:
                return self.listed(request, "users", self.users)
            case ["v1.0", "groups"]:
                return self.listed(request, "groups", self.groups)
            case ["v1.0", "groups" | "directoryRoles", group, kind]:
                return self.listed(
                    request, "directoryObjects", found(self.related[kind], group)
                )
            case ["v1.0", "sites", "root"]:
                return {"id": "host,root,web", "webUrl": self.url}
            case ["v1.0", "sites", "getAllSites"]:
                return self.listed(
                    request, "sites", [self.site(it) for it in self.top_sites]
                )
            case ["v1.0", "sites", _, "sites", name]:
                return found({it: self.site(it) for it in self.top_sites}, name)
            case ["v1.0", "sites", site, "sites"]:
                below = self.subsites.get(site.split(",")[1], [])
                return self.listed(request, "sites", [self.site(it) for it in below])
            case ["v1.0", "sites", site, "drives"]:
                name = site.split(",")[1]
                drive = {
                    "id": f"b!{name}",
                    "name": name.title(),
                    "driveType": "documentLibrary",
                }
                return self.listed(
                    request, "drives", [drive] if name in self.history else []
                )
            case ["v1.0", "drives", drive, "root", "delta"]:
                return self.delta(request, drive.removeprefix("b!"))
            case ["v1.0", "drives", drive, "items", item, "permissions"]:
                context = f"drives('{quote(drive)}')/items('{item}')/permissions"
                return self.listed(request, context, found(self.permissions, item))
            case ["v1.0", "drives", _, "items", item, "content"]:
                raise Refusal(
                    302,
                    headers={
                        "Location": f"{self.url}/download?item={item}&tempauth=key-to-file"
                    },
                )
        raise AssertionError(request.path)

"""A fetch gives the fixture's matrix, and what it could not get is a gap."""

import json
import shutil

import pytest
from cloud import FIXTURES, Refusal
from conftest import cells, everything_in, gaps, run
from microsoft_cloud import CLIENT_SECRET
from token_clouds import TOKEN

CLOUDS = {"drive": [], "microsoft365": [], "confluence": ["--admin-key"], "jira": []}


def unfetched(fetched):
    return [gap["what"] for gap in fetched["gaps"]]


def grant(address):
    return {"type": "user", "role": "reader", "emailAddress": address}


@pytest.mark.parametrize("name", CLOUDS)
def test_a_troubled_server_still_gives_the_fixtures_matrix(
    name, connect, fixture_cells
):
    source = connect(name)
    source.cloud.make_trouble()
    source.fetch(*CLOUDS[name])
    assert cells(source.out) == fixture_cells(name)
    report = json.loads(run("import", source.out, "--format", "json").stdout)
    assert report["skipped"] == []
    assert not any("cut short" in gap["message"] for gap in report["gaps"])
    saved = everything_in(source.out)
    assert not any(
        secret in saved for secret in [TOKEN, "issued.", "PRIVATE KEY", "Basic "]
    )


@pytest.mark.parametrize("name", CLOUDS)
def test_a_killed_fetch_goes_on_where_it_was(name, connect, fixture_cells):
    source = connect(name)
    whole = source.fetch(*CLOUDS[name])["requests"]
    shutil.rmtree(source.out)
    source.kill_at(whole * 3 // 4, *CLOUDS[name])
    unfinished = run("check", source.out)
    assert unfinished.returncode == 2 and "has not finished" in unfinished.stderr
    again = source.fetch(*CLOUDS[name])
    assert again["resumed"] and again["requests"] < whole * 0.8
    assert cells(source.out) == fixture_cells(name)


@pytest.mark.parametrize(
    ("name", "part", "status", "what"),
    [
        ("drive", "/groups/g2/members", 403, "the members of eng@larkspur.test"),
        ("microsoft365", "/b!sales/root/delta", 500, "the items of Sales"),
        ("microsoft365", "legal,web/drives", 423, "the libraries of"),
        ("drive", "/forecast/permissions", 404, "the permissions of Forecast"),
        ("microsoft365", "/nda/permissions", 403, "the permissions of"),
        ("confluence", "/spaces/7/permissions", 403, "the permissions of the space HR"),
        ("jira", "/search/jql", 400, "the issues of the project HR"),
    ],
)
def test_a_failure_is_a_gap_and_opens_nothing(
    name, part, status, what, connect, fixture_cells
):
    source = connect(name)
    source.cloud.refuse(part, status)
    assert any(what in it for it in unfetched(source.fetch(*CLOUDS[name])))
    assert any(what in it for it in gaps(source.out))
    right = fixture_cells(name)
    if name != "jira":
        assert all(
            cell in [right[place], "unresolved"]
            for place, cell in cells(source.out).items()
        )


def test_a_page_that_is_no_list_is_never_an_empty_one(connect):
    source = connect("microsoft365")
    answer = source.cloud.answer
    source.cloud.answer = lambda it: (
        {} if it.path.endswith("sales,web/drives") else answer(it)
    )
    assert any(
        "the libraries of" in it and "sales" in it for it in unfetched(source.fetch())
    )


def test_an_outage_leaves_the_last_export_as_it_was(connect):
    source = connect("jira")
    requests = source.fetch()["requests"]
    before = cells(source.out), gaps(source.out)
    for start in [15, requests - 1]:

        def go_down(request, number, start=start):
            if number >= start:
                raise Refusal(502, headers={"Retry-After": "0"})

        source.cloud.meddle = go_down
        shutil.rmtree(source.out / ".fetch")
        result = source.run()
        assert result.returncode == 2 and "run it again" in result.stderr
        assert (cells(source.out), gaps(source.out)) == before


def test_a_lost_file_is_a_gap_and_the_users_own_files_stay(connect):
    source = connect("confluence")
    source.fetch()
    shutil.rmtree(source.out / "pages/8")
    assert any("no longer here" in it for it in gaps(source.out))
    (source.out / "notes.md").write_text("Mine.")
    source.fetch()
    assert (source.out / "notes.md").exists()
    assert not any("no longer here" in it for it in gaps(source.out))


def test_a_folder_with_other_files_or_another_fetch_is_refused(connect):
    source = connect("scim")
    source.out.mkdir()
    (source.out / "users.json").write_text("mine")
    assert "holds other files" in source.run().stderr
    (source.out / "users.json").unlink()
    source.fetch()
    assert "holds a fetch from scim" in connect("jira").run().stderr


def test_throttling_is_waited_out(connect):
    source = connect("scim")

    def throttle(request, number):
        if number == 1:
            raise Refusal(429, headers={"Retry-After": "2"})

    source.cloud.meddle = throttle
    source.fetch()
    first, second, *_ = source.cloud.requests
    assert second.time - first.time >= 2


def test_each_missing_permission_is_named_before_anything_is_written(connect):
    google, microsoft, jira = connect("drive"), connect("microsoft365"), connect("jira")
    google.cloud.ungranted = {"drive.readonly", "admin.directory.group.readonly"}
    microsoft.cloud.roles = ["Sites.Read.All", "Group.Read.All"]
    jira.cloud.denied = {"ADMINISTER"}
    for source, named, granted in [
        (google, google.cloud.ungranted, "user.readonly"),
        (microsoft, ["User.Read.All", "Sites.FullControl.All"], "GroupMember"),
        (jira, ["Administer Jira"], "Browse users"),
    ]:
        result = source.run()
        assert result.returncode == 2 and all(it in result.stderr for it in named), (
            result.stderr
        )
        assert granted not in result.stderr and not source.out.exists()


@pytest.mark.parametrize("name", ["microsoft365", "confluence", "jira", "scim"])
def test_a_refused_secret_is_not_repeated(name, connect):
    source = connect(name)
    source.secret = "mistyped-secret"
    result = source.run("--check")
    assert "the sign-in was refused" in result.stderr and "(secret)" in result.stderr
    assert "mistyped" not in result.stderr


def test_a_link_to_another_server_is_not_followed(connect):
    source, other = connect("microsoft365"), connect("scim").cloud
    source.cloud.site_host = other.url
    link = {"value": [], "@odata.nextLink": f"{other.url}/next"}
    answer = source.cloud.answer
    source.cloud.answer = lambda it: link if "b!sales/root" in it.path else answer(it)
    whys = [gap["why"] for gap in source.fetch()["gaps"]]
    assert (
        other.requests == []
        and len(whys) > 2
        and all("another host" in it for it in whys)
    )


def test_text_comes_only_when_asked_and_once(connect):
    for name, words in [
        ("drive", "text/budget.txt"),
        ("confluence", "180,000"),
        ("jira", "Expect a recall"),
    ]:
        source = connect(name)
        source.fetch(*CLOUDS[name])
        assert (
            words not in everything_in(source.out) and not (source.out / words).exists()
        )
        source.fetch(*CLOUDS[name], "--text")
        assert words in everything_in(source.out) or (source.out / words).exists()
        source.fetch(*CLOUDS[name], "--text")
        assert source.cloud.count("/budget/export") == 0
        shutil.rmtree(source.out)


def test_no_key_to_a_microsoft_file_is_saved(connect):
    source = connect("microsoft365")
    source.cloud.history["legal"][1]["name"] = "Contract.md"
    link = {"scope": "anonymous", "webUrl": "https://larkspur.example.com/key-to-file"}
    source.cloud.permissions["nda"].append(
        {"roles": ["read"], "link": link, "shareId": "key-to-file"}
    )
    source.fetch("--text")
    assert (source.out / "text/contract.txt").read_text() == "The words of contract"
    assert "key-to-file" not in everything_in(source.out)


def test_microsofts_subsites_admins_and_client_secrets(connect):
    source = connect("microsoft365")
    source.cloud.top_sites, source.cloud.subsites = ["legal"], {"legal": ["sales"]}
    source.cloud.admins = [{"LoginName": "c:0t.c|tenant|a-role", "IsSiteAdmin": True}]
    source.cloud.related["members"]["a-role"] = [
        {"@odata.type": "#microsoft.graph.user", "id": "u-hal"}
    ]
    assert source.fetch()["gaps"] == []
    assert cells(source.out)["u-hal", "quota"] == "visible"
    source.secret = CLIENT_SECRET
    assert "site groups" in unfetched(source.fetch())[0]


def test_a_later_microsoft_fetch_asks_only_for_what_changed(connect):
    source = connect("microsoft365")
    cloud, items = source.cloud, {it["id"]: it for it in source.cloud.history["legal"]}
    hal = [{"roles": ["read"], "grantedToV2": {"user": {"id": "u-hal"}}}]

    def asked_again():
        source.fetch("--only", f"{cloud.url}/sites/legal/Shared Documents")
        asked = {
            it.path.split("/")[-2]
            for it in cloud.requests
            if it.path.endswith("/permissions")
        }
        stepwise = cells(source.out)
        source.args[5] = fresh = source.out.with_name("fresh")
        source.fetch("--afresh", "--only", f"{cloud.url}/sites/legal")
        source.args[5] = source.out
        assert stepwise == cells(fresh) and all(item != "quota" for _, item in stepwise)
        return asked

    everything = asked_again()
    assert asked_again() == {"legal-root"}
    cloud.permissions["merger"] = hal
    unshared = {key: value for key, value in items["patent"].items() if key != "shared"}
    del cloud.permissions["patent"]
    cloud.history["legal"] += [
        items["merger"],
        unshared,
        items["lease"] | {"deleted": {}},
    ]
    assert asked_again() == {"legal-root", "merger"}
    assert not (source.out / "permissions/b!legal/patent.json").exists()
    cloud.permissions["legal-root"] = cloud.permissions["nda"] = hal
    assert asked_again() == everything - {"patent", "lease"}
    folder = {
        "id": "drafts",
        "folder": {},
        "parentReference": items["nda"]["parentReference"],
    }
    cloud.history["legal"] += [folder, folder | {"id": "archive"}]
    assert asked_again() == {"legal-root"}
    cloud.history["legal"].append(
        folder | {"parentReference": {"driveId": "b!legal", "id": "archive"}}
    )
    assert "nda" in asked_again()
    cloud.oldest_delta = 1000
    assert "nda" in asked_again()


def test_a_later_google_fetch_asks_only_for_what_changed(connect):
    source = connect("drive")
    cloud = source.cloud
    cloud.page_size = 100
    for at in range(12):
        cloud.files["finance"].append(cloud.files["finance"][1] | {"id": f"plan-{at}"})
        cloud.permissions[f"plan-{at}"] = [grant("cy@larkspur.test")]
    source.fetch()
    cloud.permissions["plan-3"] = [grant("dee@larkspur.test")]
    cloud.changes.append(
        {"changeType": "file", "fileId": "plan-3", "file": {"mimeType": "text/plain"}}
    )
    assert source.fetch()["unchanged"] == 12 and cloud.count("/plan-") == 1
    assert cells(source.out)["dee@larkspur.test", "plan-3"] == "visible"
    folder = {"mimeType": "application/vnd.google-apps.folder"}
    cloud.changes.append(
        {"changeType": "file", "fileId": "audit-folder", "file": folder}
    )
    assert source.fetch()["unchanged"] == 0


def test_google_accounts_and_drives_that_cannot_be_listed(connect):
    source = connect("drive")
    source.cloud.closed_accounts = {"gus@larkspur.test"}
    source.cloud.permissions["finance"] = [grant("ivy@partner.test")]
    assert {
        "the files of gus@larkspur.test",
        "the files of the shared drive Finance (finance)",
    } < set(unfetched(source.fetch()))
    assert "no shared drive or user is called" in source.run("--only", "Fiance").stderr
    source.fetch("--only", "bo@larkspur.test")
    assert [it.name for it in (source.out / "files").iterdir()] == [
        "bo@larkspur.test.json"
    ]


def test_what_atlassian_hides_without_an_error_is_a_gap(connect):
    confluence = connect("confluence")
    assert (
        "restricted pages" in str(unfetched(confluence.fetch()))
        and confluence.cloud.count("admin-key") == 0
    )
    assert (
        "restricted pages" not in str(confluence.fetch("--admin-key", "--only", "HR"))
        and not confluence.cloud.has_key
    )
    shutil.rmtree(confluence.out)
    jira = connect("jira")
    jira.cloud.denied, jira.cloud.own_levels = {"PUB"}, []
    jira.cloud.comments["ENG-1"] = [
        *jira.cloud.comments["ENG-1"],
        {"id": "4", "body": "Late."},
    ]
    assert {
        "the issues of HR at the security level Managers",
        "the issues of the project PUB",
    } < set(unfetched(jira.fetch()))
    assert any(item == "ENG-1/4" for _, item in cells(jira.out))


@pytest.mark.parametrize("uses_cursors", [False, True])
def test_scim_gives_the_fixtures_people(uses_cursors, connect, tmp_path):
    source = connect("scim")
    source.cloud.uses_cursors = uses_cursors
    source.cloud.make_trouble()
    assert source.fetch()["gaps"] == []
    copy = shutil.copytree(FIXTURES / "sources/scim", tmp_path / "scim")
    for folder in [source.out, copy]:
        (folder / "access.csv").write_text(
            "group,item\nhr,pay\neng,plan\nalumni,news\n"
        )
    assert cells(source.out) == cells(copy) and gaps(source.out) == gaps(copy)


def test_qdrant_gives_every_point_and_no_text_unasked(connect):
    source = connect(
        "qdrant",
        [
            {"text": f"Words {at}", "allowed_users": [f"p{at}@fen.test"]}
            for at in range(9)
        ],
    )
    source.cloud.make_trouble()
    source.fetch()
    seen = {place for place, cell in cells(source.out).items() if cell == "visible"}
    assert seen == {(f"p{at}@fen.test", str(at)) for at in range(9)}
    assert "Words" not in everything_in(source.out)
    source.fetch("--text", "--only", "notes")
    assert "Words 8" in everything_in(source.out)
    assert "no index or collection" in source.run("--only", "nodes").stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_secret_is_read_from_a_file_as_windows_saves_it(encoding, connect, tmp_path):
    source, file = connect("scim"), tmp_path / "token.txt"
    source.secret = "the file comes first"
    file.write_bytes(f"{TOKEN}\r\n".encode(encoding))
    assert source.run("--check", "--secret-file", file).returncode == 0
    assert not source.out.exists()
    mistaken = source.run("--secret-file", TOKEN)
    assert mistaken.returncode == 2 and TOKEN not in mistaken.stderr


@pytest.mark.parametrize("reply", [b"<html>Sign in</html>", b"", [], {}, {"value": 7}])
@pytest.mark.parametrize(
    "name", ["drive", "microsoft365", "confluence", "jira", "scim"]
)
def test_the_wrong_kind_of_server_is_an_error(name, reply, connect):
    source = connect(name)
    source.cloud.answer = lambda request: reply
    result = source.run()
    assert result.returncode == 2 and "panicked" not in result.stderr


def test_a_token_that_does_not_show_its_permissions_is_a_gap(connect):
    source = connect("microsoft365")
    source.cloud.tokens["opaque"] = {"uses": 0, "appidacr": "2"}
    source.cloud.issue = lambda claims: {"access_token": "opaque"}
    assert "the permissions that only full control shows" in unfetched(source.fetch())


def test_drift_sees_the_gaps_of_a_fetched_index(connect, tmp_path):
    source = connect("qdrant", [{"source": "plan", "allowed_users": ["ana@fen.test"]}])
    source.fetch()
    kb = tmp_path / "kb"
    kb.mkdir()
    (kb / "users.json").write_text('[{"id": "ana@fen.test"}]')
    (kb / "docs.json").write_text('[{"id": "plan", "allow": ["user:ana@fen.test"]}]')
    assert run("drift", kb, source.out).returncode == 0
    manifest = source.out / "sightline-fetch.json"
    manifest.write_text(
        json.dumps(json.loads(manifest.read_text()) | {"finished": None})
    )
    assert run("drift", kb, source.out).returncode == 2

//! Policies in OpenFGA, SpiceDB and Cedar.

use serde_json::{Value, json};

use crate::support::{Folder, json, run};

const BUG: &str = "(viewer but not blocked) or owner or viewer from parent";
const FIX: &str = "(viewer or owner or viewer from parent) but not blocked";

fn tidewater(rule: &str) -> Folder {
    let folder = Folder::with_files(&[]);
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/policy"))
        .unwrap()
        .flatten()
    {
        let text = std::fs::read_to_string(entry.path()).unwrap();
        folder.write(entry.file_name().to_str().unwrap(), text.replace(BUG, rule));
    }
    folder
}

fn failures(kb: &str) -> Vec<Value> {
    let probes = run(&["probe", kb, "--format", "json"]).json()["probes"].take();
    probes
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["status"] != "pass")
        .map(|it| it["id"].clone())
        .collect()
}

#[test]
fn the_demos_bug_fails_an_assertion_and_its_fix_is_traced_in_a_diff() {
    assert_eq!(failures("demo:policy"), ["Contractors/doc:incident-report#can_view@user:noor"]);
    assert!(run(&["probe", "demo:policy", "--format", "junit"]).stdout.contains("failures=\"1\""));
    let fixed = tidewater(FIX);
    assert_eq!(run(&["probe", &fixed.join("store.fga.yaml")]).code, 0);
    let diff = run(&["diff", "demo:policy", fixed.path(), "--format", "json"]).json();
    assert_eq!(
        diff["changes"],
        json!([{"item": "doc:incident-report", "gained": [], "lost": ["user:noor", "user:omar"]}])
    );
    assert_eq!(
        diff["causes"][0]["message"],
        format!("Changed doc#can_view from `{BUG}` to `{FIX}` (model.fga:23)")
    );
    let hits = |kb| json(&["search", kb, "--as", "noor", "signing key"])["total"].clone();
    assert_eq!([hits("demo:policy"), hits(&fixed.join("store.fga.yaml"))], [1, 0]);
}

#[test]
fn a_diff_covers_every_action_and_a_newcomer_gains_nothing_by_a_wildcard() {
    let new = tidewater(BUG);
    let tuples = std::fs::read_to_string(new.join("tuples.yaml")).unwrap();
    new.write(
        "tuples.yaml",
        tuples + "- {user: 'user:zed', relation: auditor, object: 'doc:budget'}\n",
    );
    let diff = run(&["diff", "demo:policy", new.path(), "--format", "json"]);
    let changed = diff.json()["other_actions"].take();
    let changed: Vec<_> =
        changed.as_array().unwrap().iter().filter(|it| it["gained"] != 0).collect();
    assert_eq!((diff.code, &diff.json()["gained"], changed.len()), (1, &json!(0), 1));
    let cause = changed[0]["causes"][0]["message"].as_str().unwrap();
    assert!(
        cause.starts_with("Added the tuple doc:budget#auditor@user:zed (tuples.yaml:"),
        "{cause}"
    );
    assert_eq!(run(&["diff", "demo:policy", new.path(), "--action", "can_edit"]).code, 0);
}

#[test]
fn review_finds_what_is_unheld_idle_or_open_to_everyone() {
    let review = run(&["review", "demo:policy", "--context", r#"{"address": "192.0.2.1"}"#]).stdout;
    for finding in [
        "Nobody has auditor on any doc",
        "without `but not blocked` in doc#can_view",
        "through user:* in folder#viewer",
    ] {
        assert!(review.contains(finding), "{finding}: {review}");
    }
    assert!(!review.contains("`but not blocked` in doc#can_edit"), "{review}");
}

#[test]
fn context_types_and_tuples_to_flip_are_taken_in_the_policys_terms() {
    let outcome = |more: &[&str]| {
        json(&[&["explain", "demo:policy", "--as", "user:elif", "doc:budget"], more].concat())["outcome"].clone()
    };
    assert_eq!(
        [outcome(&[]), outcome(&["--context", r#"{"address": "192.0.2.9"}"#])],
        ["unknown", "visible"]
    );
    assert_eq!(
        json(&["visible", "demo:policy", "--as", "user:stranger", "--type", "folder"])["items"],
        json!(["folder:public"])
    );
    let flips =
        json(&["flip", "demo:policy", "--as", "carmen", "doc:pay-bands", "--action", "can_edit"]);
    assert_eq!(flips["options"][0]["edits"], json!(["add doc:pay-bands#owner@user:carmen"]));
    let slip = run(&["matrix", "demo:policy", "--action", "can_veiw"]);
    assert!(slip.code == 2 && slip.stderr.contains("did you mean"), "{}", slip.stderr);
    assert_eq!(run(&["pin", "demo:kestrel", "--as", "dev", "d07", "--action", "write"]).code, 2);
}

#[test]
fn a_pin_is_written_in_each_engines_own_form_and_then_guards_its_cell() {
    let schema = "# kept\nschema: |\n  definition user {}\n  definition doc { relation viewer: user }\nrelationships: |\n  doc:a#viewer@user:kim\n";
    let entities = r#"[{"uid": {"type": "User", "id": "kim"}, "attrs": {}, "parents": []}]"#;
    let permit = r#"permit (principal, action == Action::"view", resource == Doc::"a");"#;
    let cases = [
        (
            tidewater(FIX),
            "store.fga.yaml",
            ["omar", "doc:incident-report"],
            ["model.fga", FIX, BUG],
        ),
        (
            Folder::with_files(&[("v.yaml", schema)]),
            "v.yaml",
            ["kim", "doc:a"],
            ["v.yaml", "  doc:a#", "  doc:b#"],
        ),
        (
            Folder::with_files(&[("p.cedar", permit), ("entities.json", entities)]),
            "",
            ["kim", "Doc::\"a\""],
            ["p.cedar", "permit", "forbid"],
        ),
    ];
    for (folder, kb, [user, item], [file, from, to]) in cases {
        let kb = folder.join(kb);
        let pin = || run(&["pin", &kb, "--as", user, item, "--format", "json"]);
        if file == "p.cedar" && !cfg!(feature = "cedar") {
            assert!(pin().stderr.contains("--features full"));
            continue;
        }
        let id = pin().json()["probe"]["id"].clone();
        assert_eq!((pin().code, run(&["probe", &kb]).code), (2, 0));
        folder.write(file, std::fs::read_to_string(folder.join(file)).unwrap().replace(from, to));
        assert!(failures(&kb).contains(&id), "{id}");
    }
}

fn store_of(relations: &str, conditions: &str) -> Folder {
    let model =
        format!("model\n  schema 1.1\ntype user\ntype doc\n  relations\n{relations}\n{conditions}");
    let tuples = "- {user: 'user:ann', relation: owner, object: 'doc:1'}\n- {user: 'user:bo', relation: owner, object: 'doc:2'}\n";
    Folder::with_files(&[("model.fga", &model), ("tuples.yaml", tuples)])
}

#[test]
fn an_action_that_is_removed_is_lost_and_a_flip_names_the_other_actions_that_it_changes() {
    let reading = "    define owner: [user]\n    define viewer: owner";
    let (old, new) =
        (store_of(&format!("{reading}\n    define can_purge: owner"), ""), store_of(reading, ""));
    let diff = run(&["diff", old.path(), new.path()]);
    assert!(diff.code == 1 && diff.stdout.contains("can_purge"), "{}", diff.stdout);
    let flip = run(&["flip", old.path(), "--as", "bo", "doc:1"]).stdout;
    assert!(flip.contains("also changes can_purge"), "{flip}");
}

#[test]
fn a_flip_adds_a_tuple_with_its_condition_and_hours_are_in_utc() {
    let relations = "    define owner: [user]\n    define viewer: [user with at_nine]";
    let store =
        store_of(relations, "condition at_nine(time: timestamp) {\n  time.getHours() == 9\n}\n");
    let helps = |time: &str| {
        let context = json!({"time": time}).to_string();
        let flip = run(&["flip", store.path(), "--as", "bo", "doc:1", "--context", &context]);
        flip.stdout.contains("doc:1#viewer@user:bo[at_nine]")
    };
    assert!(helps("2026-03-02T11:00:00+02:00") && !helps("2026-03-02T09:00:00+02:00"));
}

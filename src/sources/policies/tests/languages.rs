use serde_json::{Value, json};

use super::super::parsers;
use super::{assert_says, open, refusal, why};
use crate::access::Asked;

const MODEL: &str = "model
  schema 1.1
type user
type team
  relations
    define member: [user, team#member] # nested
type page
  relations
    define banned: [user]
    define reader: [user, user:*, team#member, user with early]
    define open: reader but not banned
condition early(hour: int) {
  hour < 9
}
";

#[test]
fn tuples_mean_the_same_in_every_form() {
    let forms = [
        (
            "tuples.yaml",
            "- user: team:a#member\n  relation: reader\n  object: page:1\n- {user: 'user:kim', relation: member, object: 'team:a'}",
            4,
        ),
        (
            "t.json",
            "{\"tuples\": [{\"key\": {\"user\": \"team:a#member\", \"relation\": \"reader\", \"object\": \"page:1\"}},\n{\"key\": {\"user\": \"user:kim\", \"relation\": \"member\", \"object\": \"team:a\"}}]}",
            2,
        ),
        (
            "t.jsonl",
            "{\"user\": \"team:a#member\", \"relation\": \"reader\", \"object\": \"page:1\"}\n\n{\"user\": \"user:kim\", \"relation\": \"member\", \"object\": \"team:a\"}",
            3,
        ),
        (
            "t.csv",
            "\u{feff}Tuples\r\nUser type,user_id,user_relation,relation,object_type,object_id,Notes\r\nteam,a,member,reader,page,1\r\nuser,kim,,member,team,a\r\n",
            4,
        ),
    ];
    for (name, tuples, line) in forms {
        let world = open(&[("m.fga", MODEL), (name, tuples)], "open", Value::Null);
        let place = format!("visible\n{name}:{line}: The tuple team:a#member@user:kim");
        assert_says(
            &why(&world, "user:kim", "page:1"),
            &[&place, "page:1#reader@team:a#member", "m.fga:11"],
        );
        assert_eq!(world.snapshot.policy().gaps(), []);
        assert_says(&refusal(&[(name, tuples)]), &["without their model"]);
    }
}

#[test]
fn a_condition_is_unresolved_until_its_context_is_given() {
    let tuples = "user,relation,object,condition_name\nuser:kim,reader,page:1,early\n";
    let told = |context| {
        why(&open(&[("m.fga", MODEL), ("t.csv", tuples)], "open", context), "kim", "page:1")
    };
    assert_says(&told(json!({})), &["unresolved\nt.csv:2", "`hour < 9` (m.fga:12) needs hour"]);
    assert_says(&told(json!({"hour": "soon"})), &["unresolved", "which is no int"]);
    assert_says(&told(json!({"hour": 9})), &["not_granted", "is false"]);
    assert_says(&told(json!({"hour": 8})), &["visible"]);
}

#[test]
fn an_exclusion_is_named_with_the_tuple_to_remove() {
    let tuples = "user,relation,object\nuser:*,reader,page:1\nuser:kim,banned,page:1\n";
    let told =
        why(&open(&[("m.fga", MODEL), ("t.csv", tuples)], "open", Value::Null), "kim", "page:1");
    let rule = "not_granted\nt.csv:3: `but not banned` in page#open excludes user:kim";
    assert_says(&told, &[rule, "m.fga:11", "Remove page:1#banned@user:kim", "names every user"]);
}

#[test]
fn a_tuple_that_the_model_does_not_allow_opens_nothing() {
    let tuples = "user,relation,object\nuser:kim,reader,page:1\nuser:kim,member,team:a\nteam:a#member,banned,page:1\nuser:kim,open,page:2\n";
    let world = open(&[("m.fga", MODEL), ("t.csv", tuples)], "open", Value::Null);
    assert!(why(&world, "kim", "page:1").starts_with("unresolved"));
    assert!(why(&world, "kim", "page:2").starts_with("not_granted"));
    let gaps = world.snapshot.policy().unknowns(Asked::Block(&[], &[]), world.now).gaps;
    assert_eq!(
        Vec::from_iter(gaps.iter().map(|gap| gap.origin.to_string())),
        ["t.csv:4", "t.csv:5"]
    );
}

#[test]
fn a_mistake_is_told_with_its_line_in_the_file() {
    let store = |model: &str| format!("name: x\nmodel: |\n  {}", model.replace('\n', "\n  "));
    for (from, to, expected) in [
        (
            "but not banned",
            "but not baned",
            "s.fga.yaml:13: there is no relation of page named `baned`; did you mean",
        ),
        ("but not banned", "or banned and reader", "s.fga.yaml:13: expected brackets"),
        ("banned: [user]", "banned [user]", "s.fga.yaml:11: expected `:`"),
        ("hour < 9", "hour <", "s.fga.yaml:14: in early, the expression is not valid CEL"),
    ] {
        assert_says(&refusal(&[("s.fga.yaml", &store(&MODEL.replace(from, to)))]), &[expected]);
    }
    let misspelt = store(MODEL)
        + "\ntuples:\n- {user: 'user:a', relation: reader, object: 'page:1', conditon: {name: early}}";
    assert_says(
        &refusal(&[("s.fga.yaml", &misspelt)]),
        &["s.fga.yaml:19: `conditon` means nothing"],
    );
    let folded = "schema: >-\n  definition user {}\n\n  definition page {\n    relation reader: user\n    permission open = reader +\n  }\n";
    assert_says(
        &refusal(&[("v.yaml", folded)]),
        &["v.yaml:7: expected a relation or a permission"],
    );
    let deep = format!("definition a {{ permission p = {}", "(".repeat(100_000));
    assert_says(&parsers::spicedb_schema(&deep).unwrap_err().message, &["at most 24 deep"]);
    assert!(!parsers::relationship("page:1#reader") && !parsers::expected_subject("user:a is <b>"));
}

#[test]
fn spicedb_has_imports_partials_self_and_its_own_precedence() {
    let schema = "use import\nuse partial\nuse self\nimport \"parts/base.zed\"\ndefinition user { ...owned\n permission open: user = self + owner & friend }";
    let base = "partial owned { relation owner: user; relation friend: user }";
    let tuples = "// people\nuser:a#owner@user:b\nuser:a#friend@user:b\nuser:b friend user:b\n";
    let world = open(
        &[("s.zed", schema), ("parts/base.zed", base), ("r.txt", tuples)],
        "open",
        Value::Null,
    );
    let sees = |user, item| why(&world, user, item).starts_with("visible");
    assert_eq!(
        [sees("b", "user:a"), sees("b", "user:b"), sees("a", "user:a")],
        [true, true, false]
    );
}

#[test]
fn a_long_chain_and_a_cycle_through_an_exclusion_both_end() {
    let schema = "definition user {}\ndefinition dir { relation up: dir\nrelation reader: user\nrelation banned: user\npermission open = (reader + up->open) - banned\npermission odd = reader - up->odd }";
    let ring: String =
        (0..3000).map(|at| format!("dir:{at}#up@dir:{}\n", (at + 1) % 3000)).collect();
    let tuples =
        ring + "dir:0#reader@user:a\ndir:7#banned@user:a\ndir:x#up@dir:x\ndir:x#reader@user:a\n";
    let files = [("s.zed", schema), ("r.txt", &tuples)];
    let world = open(&files, "open", Value::Null);
    assert!(
        why(&world, "a", "dir:8").starts_with("visible")
            && why(&world, "a", "dir:6").starts_with("not_granted")
    );
    assert_says(
        &why(&open(&files, "odd", Value::Null), "a", "dir:x"),
        &["unresolved", "cycle through an exclusion"],
    );
}

#[test]
fn documents_join_by_id_and_a_stray_one_is_unresolved() {
    let docs =
        "id,title,text,allow\n1,Plan,Open the lock,\npage:2,Other,Words,*\nlost,Lost,Words,*\n";
    let tuples = "user,relation,object\nuser:kim,reader,page:1\nuser:kim,reader,page:notes\n";
    let files = [
        ("m.fga", MODEL),
        ("t.csv", tuples),
        ("docs.csv", docs),
        ("texts/notes.md", "# Notes\nMore"),
    ];
    let world = open(&files, "open", Value::Null);
    let view = crate::testing::view_as(&world.snapshot, "kim");
    assert_eq!(Vec::from_iter(view.passages().map(|it| it.title.to_owned())), ["Plan", "Notes"]);
    assert!(why(&world, "kim", "lost").starts_with("unresolved"));
}

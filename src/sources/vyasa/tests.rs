use super::write_index;
use crate::model::Severity;
use crate::testing::{now, open, real_data, snapshot_of};
use crate::view::Snapshot;

const ACL: &str = "@acl\nclasses=pub,secret\ngrant guest pub\ngrant boss guest secret\n";
const BLANKET: (&str, &str) =
    ("w1.context", "@context id=w1 seq=1 cls=pub\n@attrs\nstatus:\n open: a b\n");
const INDEX: &str = "\
e=\"@graph\" a=fold_mode v=delta
e=pub a=kind v=acl_class
e=w1 a=seq v=1 c=w1
e=guest a=can_see v=@pub
e=a a=label v=A
e=a a=cls v=pub
";

fn index_of(snapshot: &Snapshot) -> String {
    let mut index = Vec::new();
    write_index(snapshot.kb().fact_log.as_ref().unwrap(), &mut index).unwrap();
    String::from_utf8(index).unwrap()
}

fn seen(snapshot: &Snapshot, viewer: &str) -> String {
    let view = snapshot.view_as(snapshot.kb().find_user(viewer).unwrap(), now(snapshot));
    view.passages().map(|passage| passage.id.as_str()).collect::<Vec<_>>().join(" ")
}

fn places(snapshot: &Snapshot, severity: Severity) -> Vec<String> {
    let problems = snapshot.problems().iter().filter(|problem| problem.severity == severity);
    problems.map(|problem| problem.origin.to_string()).collect()
}

#[test]
#[ignore = "needs ../shared/data"]
fn real_packs_compile_to_the_indexes_beside_them() {
    for pack in ["birdhouse", "ai-capabilities", "sqlite-internals"] {
        let index = real_data(&format!("vyasa/{pack}.kg.index"));
        let expected = std::fs::read_to_string(&index).unwrap();
        assert_eq!(index_of(&open(&real_data(&format!("vyasa/{pack}.kg")))), expected);
        assert_eq!(index_of(&open(&index)), expected);
    }
}

#[test]
fn access_rules_compile_to_ordinary_facts() {
    let schema = "@acl\nclasses=pub\ngrant guest pub  # note\nperson Ada Quill, Bo = guest\n";
    assert_eq!(
        index_of(&snapshot_of(&[("kg.schema", schema)])),
        "e=pub a=kind v=acl_class\ne=guest a=can_see v=@pub\n\
         e=\"Ada Quill\" a=role v=@guest\ne=Bo a=role v=@guest\n"
    );
}

#[test]
fn awkward_text_survives_an_index() {
    let nodes =
        "a: \"A\" # 1\n path=C:\\new\n to=@bob\n none=\n note=|\n  # Title\n\n   x=y\nb: B\n";
    let index = index_of(&snapshot_of(&[("kg.nodes", nodes)]));
    let expected = r##"e=a a=label v="\"A\" # 1"
e=b a=label v=B
e=a a=path v=C:\\new
e=a a=to v="@bob"
e=a a=none v=""
e=a a=note v="# Title\n\n x=y"
"##;
    assert_eq!(index, expected);
    assert_eq!(index_of(&snapshot_of(&[("kg.index", &index)])), expected);
    assert_eq!(index_of(&snapshot_of(&[("kg.nodes", &nodes.replace('\n', "\r"))])), expected);
    let windows = format!("\u{feff}{}", nodes.replace('\n', "\r\n"));
    assert_eq!(index_of(&snapshot_of(&[("kg.nodes", &windows)])), expected);
}

#[test]
fn a_node_takes_its_own_classes_then_an_ancestors_then_a_blanket() {
    let nodes = "top: T\n cls=secret\n inherit=cls\n a: A\n c: C\n  cls=pub, secret\nb: B\nd: D\ne: E\n cls=guest";
    let snapshot = snapshot_of(&[("kg.schema", ACL), ("kg.nodes", nodes), BLANKET]);
    assert_eq!(seen(&snapshot, "guest"), "b c");
    assert_eq!(seen(&snapshot, "boss"), "a b c top");
    assert_eq!(places(&snapshot, Severity::Warning), ["kg.nodes:10"], "a role is no class");
}

#[test]
fn a_malformed_line_is_placed_and_opens_nothing() {
    let sound = "a: A\nb: B\n cls=secret\n";
    for (nodes, attrs, place) in [
        ("a: A\nb: B\n cls secret\n", "", "kg.nodes:3"),
        ("a: A\nb: B\n cls: secret\n", "", "kg.nodes:3"),
        ("a: A\nb: B\n CLS=secret\n", "", "kg.nodes:3"),
        ("b: B\n cls=secret\na A\n cls=pub\n", "", "kg.nodes:3"),
        ("b: B\n cls=secret\n a: A\n cls=pub\n", "", "kg.nodes:4"),
        ("a: A\nb: B\n", "cls:\n secret b\n", "kg.attrs:2"),
        ("a: A\nb: B\n", "cls:\n secret: B\n", "kg.attrs:2"),
        ("a: A\nb: B\n", "@node_atrs\ncls:\n secret: b\n", "kg.attrs:2"),
        (sound, "cls:\n secret: b\nowner\n pub: b\n", "kg.attrs:3"),
    ] {
        let snapshot = snapshot_of(&[
            ("kg.schema", ACL),
            ("kg.nodes", nodes),
            ("kg.attrs", &format!("{attrs}#")),
            BLANKET,
        ]);
        assert_eq!(places(&snapshot, Severity::Error)[0], place, "{nodes}{attrs}");
        assert!(!seen(&snapshot, "guest").contains('b'), "{nodes}{attrs}");
    }
    assert_eq!(
        seen(&snapshot_of(&[("kg.schema", ACL), ("kg.nodes", sound), BLANKET]), "guest"),
        "a"
    );
}

#[test]
fn only_the_acl_grants() {
    let nodes = ("kg.nodes", "a: A\n cls=secret\n");
    let snapshot =
        snapshot_of(&[("kg.schema", ACL), nodes, ("kg.edges", "guest -> secret can_see")]);
    assert_eq!(places(&snapshot, Severity::Error), ["kg.edges:1"]);
    assert_eq!(seen(&snapshot, "guest"), "");
}

#[test]
fn an_unknown_section_is_a_warning() {
    let snapshot = snapshot_of(&[("kg.schema", "@graph id=x\n@alc\nclasses=pub\n")]);
    let warning =
        snapshot.problems().iter().find(|problem| problem.origin.line == Some(2)).unwrap();
    assert_eq!(warning.message, "section @alc is skipped; did you mean @acl?");
}

#[test]
fn a_retraction_revokes_and_a_broken_one_closes_everything() {
    let with = |line: &str| snapshot_of(&[("kg.index", &format!("{INDEX}{line}"))]);
    assert_eq!(seen(&with(""), "guest"), "a");
    for line in [
        "e=guest a=can_see v=@pub c=w1 op=-",
        "e=a a=cls v=pub c=w1 op=-",
        "e=a a=cls v=pub c=w1 opp=-",
        "e=a a=cls v=pub c=w1 op=remove",
        "e=a a=cls v=pub c=w2 op=-",
    ] {
        assert_eq!(seen(&with(line), "guest"), "", "{line}");
    }
}

#[test]
fn an_unquoted_name_keeps_all_its_words() {
    let snapshot = snapshot_of(&[("kg.index", &format!("{INDEX}e=Ada Quill a=role v=@guest"))]);
    assert_eq!(seen(&snapshot, "Ada Quill"), "a");
    assert!(snapshot.kb().find_user("Ada").is_err());
    assert_eq!(places(&snapshot, Severity::Warning), ["kg.index:7"]);
}

#[test]
fn cycles_of_roles_and_of_parents_end() {
    let cycles = "e=guest a=can_see v=@host\ne=host a=can_see v=@guest\n\
                  e=x a=label v=X\ne=y a=label v=Y\ne=x a=parent v=@y\ne=y a=parent v=@x";
    assert_eq!(seen(&snapshot_of(&[("kg.index", &format!("{INDEX}{cycles}"))]), "host"), "a");
}

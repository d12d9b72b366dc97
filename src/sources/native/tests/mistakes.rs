//! A mistake is reported at its place, and puts what rests on it in error.

use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

#[test]
fn each_mistake_flaws_its_doc_alone() {
    let deep = format!(r#""rule": {}"*"{}"#, r#"{"not": "#.repeat(5000), "}".repeat(5000));
    for (fields, cause) in [
        (r#""deny": "eng""#, "should be a list"),
        (r#""deny": [null]"#, "should be a name"),
        (r#""deny": [{"who": "eng"}]"#, "should be a name"),
        (r#""confidential": "maybe""#, "true or false"),
        (r#""deny": ["eng"], "Deny": []"#, "given twice"),
        (r#""deny": ["eng"], "meta": {"deny": []}"#, "given twice"),
        (r#""denny": ["eng"]"#, "did you mean \"deny\""),
        (r#""meta": {"exipres": "2026-01-01"}"#, "did you mean \"expires\""),
        (r#""metadata": {"deny": ["eng"]}"#, "belongs at the top level"),
        (r#""parentId": "a""#, "did you mean \"parent\""),
        (r#""acl": ["eng"]"#, "did you mean \"allow\""),
        (r#""blocked": ["eng"]"#, "did you mean \"deny\""),
        (r#""expires": "03/04/2026""#, "ambiguous"),
        (r#""inherit": "none""#, "one of add, restrict, replace"),
        (r#""allow": [{"who": "*", "linkonly": true}]"#, "did you mean \"link_only\""),
        (r#""allow": [{"who": "*", "until": "2020-01-01"}]"#, "did you mean \"expires\""),
        (r#""allow": [{"who": "*", "who": "eng"}]"#, "given twice"),
        (r#""allow": [{"any": ["*"]}]"#, "without \"who\""),
        (r#""rule": {"any": ["*"], "not": "eng"}"#, "exactly one of"),
        (r#""rule": {"any": ["*"], "expires": "2020-01-01"}"#, "has no effect here"),
        (r#""rule": {"all": []}"#, "is empty"),
        (r#""allow": ["*"], "deny": ["eng"#, "not a JSON record"),
        (&deep, "nested more than 64"),
    ] {
        let docs = format!("{{\"id\": \"a\"}}\n{{\"id\": \"b\", {fields}}}\n{{\"id\": \"c\"}}");
        let kb = read(&[USERS, ("docs.jsonl", &docs)]);
        let flawed: Vec<_> = kb.docs.iter().map(|doc| doc.flaw.is_some()).collect();
        assert_eq!(flawed, [false, true, false], "{cause}");
        let errors = problems(&kb, Severity::Error);
        assert!(errors[0].starts_with("docs.jsonl:2: ") && errors[0].contains(cause), "{errors:?}");
    }
}

#[test]
fn harmless_fields_get_one_warning_each() {
    let docs = r#"{"id": "a", "colour": 1, "role": "x", "deny": ["x"], "meta": {"deny": [ "x" ]}}
        {"id": "b", "colour": 2}"#;
    let kb = read(&[("users.csv", "id,department\nana,Sales"), ("docs.jsonl", docs)]);
    assert_eq!(problems(&kb, Severity::Error), [""; 0]);
    assert_eq!(problems(&kb, Severity::Warning).len(), 2);
}

#[test]
fn users_and_chunks_have_access_fields_too() {
    let kb = read(&[
        ("users.csv", "id,actve,groups\nana,no,\nbo,,eng,hr\ncy,, \"a\"\ndi,,eng"),
        ("chunks.jsonl", "{\"id\": 1, \"allow\": []}\n{\"id\": 2, \"delted\": true}\n{\"id\": 3}"),
    ]);
    let flawed: Vec<_> = kb.users.iter().map(|user| user.flaw.is_some()).collect();
    assert_eq!(flawed, [true, true, true, false]);
    let flawed: Vec<_> = kb.chunks.iter().map(|chunk| chunk.flaw.is_some()).collect();
    assert_eq!(flawed, [true, true, false]);
}

#[test]
fn a_group_without_an_id_is_not_forgotten() {
    for groups in [
        ("groups.jsonl", "{\"id\": \"a\"}\n\"members\": [\"user:ana\"]}"),
        ("groups.json", "[{\"members\": []}]"),
        ("groups.csv", "id,members\n,user:ana"),
    ] {
        assert!(read(&[USERS, DOCS, groups]).lost_group.is_some(), "{groups:?}");
    }
}

#[test]
fn a_misnamed_table_is_an_error_and_opens_nothing() {
    for name in ["group.json", "Groups (1).csv", "groups.yaml"] {
        let kb = read(&[USERS, DOCS, (name, "")]);
        assert!(kb.lost_group.is_some() && problems(&kb, Severity::Error)[0].starts_with(name));
    }
    assert!(!read(&[USERS, ("chunks.jsonl", ""), ("doc.jsonl", "")]).no_docs_table);
    assert!(
        try_read(&[("user.csv", "id"), DOCS])
            .unwrap_err()
            .to_string()
            .starts_with("user.csv: is not read")
    );
    assert_eq!(read(&[USERS, DOCS, ("roles.csv", ""), ("problems.json", "")]).problems, []);
}

#[test]
fn a_mistake_in_the_settings_flaws_what_rests_on_it() {
    let docs = ("docs.csv", "id,expires\na,2026-01-01\nb,");
    let chunks = ("chunks.csv", "id,document\nc,a\nd,b");
    for (settings, expected) in [
        (r#"{"format": 1, "today": "2026-03-02", "chunk_checks": []}"#, ""),
        (r#"{"today": "03/04/2026"}"#, "a"),
        (r#"{"chunk_checks": ["tennant"]}"#, "cd"),
        (r#"{"published": {"a": 1, "a": 2, "b": 3, "b": 3.0}}"#, "c"),
        (r#"{"todya": "2026-03-02"}"#, "acd"),
    ] {
        let kb = read(&[USERS, docs, chunks, ("kb.json", settings)]);
        let flawed = kb.item_ixs().map(|item| kb.item(item)).filter(|item| item.flaw().is_some());
        assert_eq!(flawed.map(|item| item.id().as_str()).collect::<String>(), expected);
    }
}

#[test]
fn a_file_that_cannot_be_read_ends_the_reading_with_its_place() {
    for (file, start) in [
        (("docs.json", "[\n{\"id\": \"a\"\n"), "docs.json:3: the file is cut short"),
        (("docs.json", ""), "docs.json:1: the file is empty"),
        (("docs.json", "7"), "docs.json:1: not valid JSON: invalid type"),
        (("docs.json", "/* one\ntwo */ [\n{\"id\": \"a\"},,]"), "docs.json:3: not valid JSON"),
        (("docs.json", "{\"id\": \"a\"}\n{\"id\": \"b\"}"), "docs.json:2: not valid JSON"),
        (("docs.jsonl", "id,title\na,b"), "docs.jsonl:1: not a JSON record"),
        (("docs.csv", "name,region\na,id"), "docs.csv:1: has no \"id\" column"),
        (("docs.csv", "id,title\na,\"b\nc,d"), "docs.csv:2: a quote opens"),
        (("docs.csv", "id,title\na,\"b\nc,\"d\"\n"), "docs.csv:2: a quote opens"),
        (("docs.xlsx", "id"), "docs.xlsx: is damaged"),
        (("kb.json", "{\"format\": 3}"), "kb.json:1: is in format 3"),
        (("groups.json", "[]"), "test: has no docs table"),
    ] {
        let refusal = try_read(&[USERS, file]).unwrap_err().to_string();
        assert!(refusal.starts_with(start), "{refusal}");
    }
    let refusal = try_read(&[USERS, DOCS, ("users.csv", "id")]).unwrap_err().to_string();
    assert!(refusal.contains("users.csv is the users table too"), "{refusal}");
    let damaged = [(USERS.0, USERS.1.as_bytes()), ("docs.csv", b"id\ncaf\xc3\xa9\ncaf\xe9")];
    assert!(try_read(&damaged).unwrap_err().to_string().contains("save it as UTF-8"));
}

#[test]
fn a_line_without_end_is_refused() {
    let refusal =
        try_read(&[USERS, ("docs.jsonl", &"x".repeat(65 << 20))]).unwrap_err().to_string();
    assert!(refusal.starts_with("docs.jsonl:1: too large"), "{refusal}");
}

#[test]
fn reading_stops_when_cancelled() {
    let progress = Progress::default();
    progress.cancel();
    let outcome = sources::read(&Files::in_memory(&[USERS, DOCS]), &progress);
    assert!(matches!(outcome, Err(sources::ReadError::Cancelled(_))));
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn no_damage_makes_a_reader_panic(
        table in 0..4_usize,
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(
            &b"\"\\{}[],;:\n\r\t 0.-\xc3\xff\0"[..])), 1..5),
    ) {
        let json = r#"{"id": "é", "meta": {"allow": [{"who": "*", "expires": "2 Mar 2026 1:00 pm"}]}, "rule": {"not": "a"}}"#;
        let (name, text) = [
            ("docs.json", json),
            ("docs.jsonl", json),
            ("docs.csv", "id,allow,updated\né,\"[\"\"a\"\"]\",2026-03-02\nb,a;b,\n"),
            ("pairs.txt", "user,item\n\"é\",b\nc,d\n"),
        ][table];
        let mut bytes = text.as_bytes().to_vec();
        for (at, byte) in edits {
            bytes[at.index(text.len())] = byte;
        }
        let files = [(name, &bytes[..]), (USERS.0, USERS.1.as_bytes())];
        let _ = try_read(&files[..if table == 3 { 1 } else { 2 }]);
    }
}

use super::*;
use crate::sources::readers::test_helpers::{
    assert_reports, fixture, fixture_with, import, readers,
};
use crate::testing::real_data;

/// The readers of a dump beside the SCIM directory, where Ana is in `hr` and Cy has no part in it.
fn served(dump: &str, choices: &[(&str, &str)]) -> Vec<String> {
    readers(&import(&fixture_with("scim", &[("dump.json", dump)]), choices))
}

fn dump(text: &str) -> Dump {
    read_dump(&Files::in_memory(&[("dump.json", text)]), &BTreeMap::new(), &Progress::default())
        .unwrap()
}

#[test]
fn a_connector_matches_exact_strings_and_serves_what_has_no_list() {
    let snapshot = import(&fixture("elastic"), &[]);
    assert_eq!(
        readers(&snapshot),
        ["bands: ana", "case:", "empty: ana? bo?", "hours: ana bo", "link:"]
    );
    assert_reports(&snapshot, "Elastic's guide says");
}

#[test]
fn missing_and_empty_lists_mean_what_the_user_says() {
    let dump = r#"{"result": {"next_page_offset": null, "points": [
        {"id": 0, "payload": {"text": "a", "metadata": {"groups": ["hr"]}}},
        {"id": 1, "payload": {"metadata": {"groups": []}}},
        {"id": 2, "payload": {"metadata": {"groups": null}}},
        {"id": 3, "payload": {"metadata": {"groups": ["hr"], "groups": []}}},
        {"id": 4, "payload": {"metadata": {"groups": "alumni, user:cy@kestrel.test"}}}]}}"#;
    let (open, flawed) = ("1: ana? cy?", "3: ana? cy?");
    assert_eq!(served(dump, &[]), ["0: ana", open, "2: ana? cy?", flawed, "4: cy"]);
    let choices = [("qdrant.empty", "nobody"), ("qdrant.missing", "everyone")];
    assert_eq!(served(dump, &choices)[1..3], ["1:", "2: ana cy"]);
    let misspelt = [("qdrant.acl", "metadata.grups"), ("qdrant.missing", "everyone")];
    assert_eq!(served(dump, &misspelt)[1..3], [open, "2: ana? cy?"]);
}

#[test]
fn a_record_with_a_last_day_is_unresolved() {
    let dump = r#"{"result": {"next_page_offset": null, "points": [
        {"id": 0, "payload": {"text": "a", "groups": ["hr"]}},
        {"id": 1, "payload": {"text": "b", "groups": ["hr"], "valid_until": "2020-01-01"}}]}}"#;
    assert_eq!(served(dump, &[]), ["0: ana", "1: ana? cy?"]);
}

#[test]
fn azure_admits_whoever_is_on_any_list() {
    let dump = r#"{"value": [
        {"@search.score": 1, "id": "a", "oids": ["u3"], "groups": ["g1"]},
        {"@search.score": 1, "id": "b", "oids": ["all"], "groups": []},
        {"@search.score": 1, "id": "c", "oids": ["none"], "groups": []},
        {"@search.score": 1, "id": "d", "oids": [], "groups": []},
        {"@search.score": 1, "id": "e", "oids": ["u1"], "rbacScope": "/subscriptions/1"}]}"#;
    assert_eq!(served(dump, &[]), ["a: ana cy", "b: ana cy", "c:", "d:", "e: ana cy?"]);
    let not_retrievable = r#"{"value": [{"@search.score": 1, "id": "a", "content": "x"}]}"#;
    assert_eq!(served(not_retrievable, &[]), ["a: ana? cy?"]);
}

#[test]
fn chroma_may_keep_one_flag_for_each_group() {
    let dump = r#"{"ids": [["a", "b"]], "documents": null, "metadatas": [[{"g_hr": true}, {"g_hr": false}]]}"#;
    let choices = [("chroma.acl", "metadata.g_*"), ("chroma.empty", "nobody")];
    assert_eq!(served(dump, &choices), ["a: ana", "b:"]);
}

#[test]
fn a_dump_knows_its_sources_and_revisions() {
    let dump = dump(
        r#"{"id_": "c1", "text": "One", "metadata": {"groups": ["hr"], "revision": 3}, "relationships": {"1": {"node_id": "pay"}}}
        {"id_": "c2", "text": "Two", "metadata": {"groups": ["eng"]}, "relationships": {"1": {"node_id": "pay"}}}"#,
    );
    let first = &dump.entries[0];
    assert_eq!(
        (first.parent.as_deref(), first.content.version.as_deref()),
        (Some("pay"), Some("3"))
    );
    assert_eq!((&*first.content.text, dump.entries.len(), dump.is_whole), ("One", 2, true));
    assert!(dump.problems[0].message.contains("their access lists differ"));
}

#[test]
fn a_dump_that_lacks_pages_says_so() {
    for text in [
        r#"{"hits": {"total": {"value": 2}, "hits": [{"_id": "a", "_source": {}}]}}"#,
        r#"{"points": [{"id": 1, "payload": {}}], "next_page_offset": 0}"#,
        r#"{"value": [{"@search.score": 1, "id": "a"}], "@search.nextPageParameters": {}}"#,
        "{\"page_content\": \"a\"}\n{\"page_content\": \"b",
    ] {
        let dump = dump(text);
        assert_eq!((dump.entries.len(), dump.is_whole), (1, false), "{text}");
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn every_real_dump_gives_the_same_three_records() {
    for file in std::fs::read_dir(real_data("replies/indexes")).unwrap() {
        let files = Files::at(&file.unwrap().path()).unwrap();
        let dump = read_dump(&files, &BTreeMap::new(), &Progress::default()).unwrap();
        let first = &dump.entries[0];
        assert_eq!((dump.entries.len(), dump.is_whole), (3, true), "{}", files.name());
        assert_eq!(&*first.content.text, "Salary bands for next year.", "{}", files.name());
        assert_eq!(first.parent.as_deref(), Some("hr/bands.md"), "{}", files.name());
        assert_eq!(first.access.rule.as_ref().unwrap().parts().len(), 2, "{}", files.name());
    }
}

#[test]
fn a_reply_that_says_it_is_partial_is_never_whole() {
    let hit = r#""hits": [{"_id": "a", "_source": {}}]"#;
    let elastic = |head: &str, relation: &str| {
        format!(
            r#"{{{head} "hits": {{"total": {{"value": 1, "relation": "{relation}"}}, {hit}}}}}"#
        )
    };
    let qdrant = |id, next| {
        format!(r#"{{"points": [{{"id": {id}, "payload": {{}}}}], "next_page_offset": {next}}}"#)
    };
    let azure = |id| format!(r#"{{"value": [{{"@search.score": 1, "id": "{id}"}}]}}"#);
    for (text, is_whole) in [
        (elastic(r#""_shards": {"total": 3, "successful": 3, "skipped": 1},"#, "eq"), true),
        (elastic(r#""_shards": {"total": 3, "successful": 2, "failed": 0},"#, "eq"), false),
        (elastic(r#""timed_out": true,"#, "eq"), false),
        (elastic("", "gte"), false),
        (qdrant(0, "5") + &qdrant(5, "null"), true),
        (qdrant(0, "5") + &qdrant(9, "null"), false),
        (azure("a") + &azure("b"), true),
        (azure("a") + &azure("a"), false),
    ] {
        let dump = dump(&text);
        assert_eq!(
            (dump.is_whole, dump.gaps.iter().any(|it| it.message.contains("cut short"))),
            (is_whole, !is_whole),
            "{text}"
        );
    }
}

#[test]
fn deny_lists_public_flags_and_prefixes_are_read() {
    let dump = r#"{"points": [
        {"id": 1, "payload": {"acl": ["*"], "deny_groups": ["hr"], "is_public": false}},
        {"id": 2, "payload": {"acl": [], "is_public": true}},
        {"id": 3, "payload": {"acl": ["user_email:cy@kestrel.test"], "embargoed": false}},
        {"id": 4, "payload": {"acl": ["hr"], "embargoed": true}},
        {"id": 5, "payload": {"acl": "hr|alumni", "visibility": "team"}},
        {"id": 6, "payload": {"acl": ["hr"], "visibility": "public"}}]}"#;
    assert_eq!(
        served(dump, &[]),
        ["1: cy", "2: ana cy", "3: cy", "4: ana? cy?", "5: ana", "6: ana? cy?"]
    );
}

#[test]
fn a_bar_inside_an_id_separates_nothing() {
    let entries = |text| crate::sources::import::access_lists::entries_of_text(text).unwrap();
    assert_eq!(entries("auth0|5f7c, github|4821"), ["auth0|5f7c", "github|4821"]);
    assert_eq!(entries("team1|team2"), ["team1", "team2"]);
}

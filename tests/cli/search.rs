//! `search` and `suggest`.

use serde_json::{Value, json};

use crate::support::{Folder, json, run};

fn open_docs() -> Vec<Value> {
    vec![
        json!({"id": "d2", "title": "On-call guide", "text": "On-call pay is weekly.", "allow": ["eng"], "tags": ["ops"], "source": "wiki"}),
        json!({"id": "d4", "title": "Expenses", "text": "We pay for \u{1b}[2J travel.", "allow": ["*"], "tags": ["finance"]}),
    ]
}

fn company(docs: Vec<Value>) -> Folder {
    Folder::with_tables(
        &json!({"users": [{"id": "dev", "groups": ["eng"]}, {"id": "ana", "groups": ["hr"]}], "docs": docs}),
    )
}

fn with_secrets() -> Folder {
    let secret = |id| json!({"id": id, "title": "Payroll", "text": "pay pay payouts", "allow": ["hr"], "tags": ["secret"]});
    company([open_docs(), ["d1", "d3", "d5"].map(secret).into()].concat())
}

#[test]
fn a_result_has_totals_hits_and_facets() {
    let kb = with_secrets();
    let mut result = json(&["search", kb.path(), "--as", "dev", "weekly pay", "-k", "1"]);
    assert!(result["hits"][0]["score"].take().as_f64().unwrap() > 0.0);
    assert_eq!(
        result,
        json!({
            "total": 2,
            "hits": [{"id": "d2", "title": "On-call guide", "score": null, "snippet": "On-call pay is weekly.", "highlights": [[8, 11], [15, 21]]}],
            "facets": {"tags": [{"value": "finance", "count": 1}, {"value": "ops", "count": 1}], "source": [{"value": "wiki", "count": 1}]},
        })
    );
    assert_eq!(json(&["search", kb.path(), "--unmasked", "pay"])["total"], 5);
    assert_eq!(json(&["search", kb.path(), "--unmasked", "pay", "--tag", "secret"])["total"], 3);
    assert_eq!(json(&["search", kb.path(), "--unmasked", "pay", "--source", "wiki"])["total"], 1);
}

#[test]
fn hidden_items_change_no_byte() {
    let (full, twin) = (with_secrets(), company(open_docs()));
    for (command, text) in
        [("search", "pay payouts"), ("search", "-\"on call\""), ("suggest", "pa")]
    {
        for format in ["text", "json"] {
            let ask =
                |kb: &Folder| run(&[command, kb.path(), "--as", "dev", text, "--format", format]);
            let (seen, expected) = (ask(&full), ask(&twin));
            assert!(
                seen.stdout.contains("pay") && !seen.stdout.contains('\u{1b}'),
                "{}{}",
                seen.stdout,
                seen.stderr
            );
            assert_eq!((seen.code, seen.stdout), (0, expected.stdout));
        }
    }
    assert_eq!(
        json(&["suggest", full.path(), "--as", "dev", "pa"]),
        json!({"suggestions": ["pay"]})
    );
}

#[test]
fn a_file_of_queries_gives_one_result_a_line() {
    let (kb, scratch) =
        (with_secrets(), Folder::with_files(&[("q.txt", "\u{feff}travel\r\n\r\nweekly\r\n")]));
    let ask =
        |name: &str| run(&["search", kb.path(), "--as", "dev", "--queries", &scratch.join(name)]);
    assert_eq!(ask("q.txt").stdout, "1 result [d4]\n0 results\n1 result [d2]\n");

    scratch.write("long.txt", format!("pay\n{}", "x".repeat(10_001)));
    scratch.write("empty.txt", "");
    for (name, cause) in [
        ("long.txt", "long.txt:2: the query has 10,001"),
        ("empty.txt", "no queries"),
        ("absent.txt", "absent.txt"),
        ("", "not a file"),
    ] {
        let refused = ask(name);
        assert_eq!((refused.code, refused.stdout.as_str()), (2, ""));
        assert!(refused.stderr.contains(cause), "{}", refused.stderr);
    }
}

#[test]
fn a_viewer_is_required_and_must_exist() {
    let kb = with_secrets();
    assert_eq!(run(&["search", kb.path(), "pay"]).code, 2);
    assert_eq!(run(&["suggest", kb.path(), "--as", "nobody", "pay"]).code, 2);
}

#[test]
fn only_a_search_that_asks_for_it_stores_an_index() {
    let (kb, scratch) = (with_secrets(), Folder::with_files(&[]));
    let (folder, stored) = (scratch.join("index"), scratch.join("index/sightline.index"));
    json(&["visible", kb.path(), "--as", "dev", "--index-dir", &folder]);
    assert!(!std::path::Path::new(&stored).exists());
    let expected = json(&["search", kb.path(), "--as", "dev", "pay"]);
    for _ in 0..2 {
        assert_eq!(
            json(&["search", kb.path(), "--as", "dev", "pay", "--index-dir", &folder]),
            expected
        );
        assert!(std::path::Path::new(&stored).exists());
    }
}

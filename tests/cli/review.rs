//! `review`, `accept`, `report`, `diff`, `drift`, `flip`, `compare` and `generate`.

use serde_json::{Value, json};

use crate::support::{Folder, json, real_data, run};

/// A folder that holds the knowledge base `kb`, so that the files beside it are scratch too.
fn office(docs: &Value) -> (Folder, String) {
    let folder = Folder::with_files(&[]);
    let users = ["ana", "ben", "cy", "dev"].map(|id| json!({"id": id, "groups": ["staff"]}));
    folder.write("kb/users.json", json!(users).to_string());
    folder.write("kb/kb.json", r#"{"today": "2026-03-02"}"#);
    set_docs(&folder, docs);
    let kb = folder.join("kb");
    (folder, kb)
}

fn set_docs(folder: &Folder, docs: &Value) {
    let lines = docs.as_array().unwrap().iter().map(|doc| format!("{doc}\n"));
    folder.write("kb/docs.jsonl", lines.collect::<String>());
}

fn doc(id: &str, who: &str) -> Value {
    json!({"id": id, "allow": [who]})
}

fn findings(args: &[&str]) -> Value {
    json(&[&["review", "--fail-on", "never"], args].concat())
}

#[test]
fn a_pipeline_fails_only_on_what_is_new_and_severe() {
    let (folder, kb) = office(&json!([doc("Salaries", "staff"), doc("Bonuses", "*")]));
    let first = run(&["review", &kb, "--format", "json"]);
    assert_eq!(first.code, 1);
    folder.write("baseline.json", &first.stdout);
    let baseline = folder.join("baseline.json");
    let code = |least| run(&["review", &kb, "--baseline", &baseline, "--fail-on", least]).code;
    assert_eq!(code("low"), 0);
    set_docs(&folder, &json!([{"id": "unlabelled"}, doc("Salaries", "staff")]));
    assert_eq!((code("low"), code("high")), (1, 0));
    let review = findings(&[&kb, "--baseline", &baseline]);
    assert_eq!([0, 1].map(|at| &review["findings"][at]["status"]), ["open", "new"]);
    assert!(review["fixed"][0]["message"].as_str().unwrap().contains("Bonuses"));
    set_docs(&folder, &json!([doc("Salaries", "staff"), doc("Passwords", "staff")]));
    assert_eq!(code("high"), 1);
}

#[test]
fn an_accepted_finding_passes_until_its_date_and_is_left_out_of_sarif() {
    let (_folder, kb) = office(&json!([doc("Lunch", "*"), doc("Salaries", "staff")]));
    let review = findings(&[&kb]);
    let accept =
        |id| run(&["accept", &kb, id, "--by", "Ana", "--why", "Open pay", "--until", "2026-06-30"]);
    assert_eq!(accept("no-such-finding").code, 2);
    assert_eq!(accept(review["findings"][0]["id"].as_str().unwrap()).code, 0);
    assert_eq!(run(&["review", &kb]).code, 0);
    assert_eq!(run(&["review", &kb, "--at", "2026-07-01"]).code, 1);
    assert_eq!(run(&["review", &kb, "--format", "sarif"]).json()["runs"][0]["results"], json!([]));
    let sarif = run(&["review", &kb, "--at", "2026-07-01", "--format", "sarif"]).json();
    let result = &sarif["runs"][0]["results"][0];
    let place = &result["locations"][0]["physicalLocation"];
    assert!(place["artifactLocation"]["uri"].as_str().unwrap().ends_with("/kb/docs.jsonl"));
    assert_eq!((&place["region"]["startLine"], &result["level"]), (&json!(2), &json!("error")));
    assert!(sarif["runs"][0]["tool"]["driver"]["rules"][0]["help"]["text"].is_string());
}

#[test]
fn sensitivity_rules_beside_the_knowledge_base_are_used() {
    let (folder, kb) = office(&json!([doc("Bezüge", "staff")]));
    assert_eq!(run(&["review", &kb, "--init-sensitivity"]).code, 0);
    let rules = r#"{"format": 1, "rules": [{"name": "pay", "level": "high", "title": "BEZÜGE"}]}"#;
    folder.write("kb.sensitivity.json", format!("\u{feff}{rules}"));
    assert_eq!(run(&["review", &kb, "--init-sensitivity"]).code, 2);
    assert_eq!(findings(&[&kb])["findings"][0]["items"], json!(["Bezüge"]));
    assert_eq!(run(&["review", &kb, "--decisions", &folder.join("absent.json")]).code, 2);
}

#[test]
fn diff_lists_cells_and_exits_1_only_on_a_difference() {
    let by_link = json!({"id": "b", "allow": ["user:ana", {"who": "user:dev", "link_only": true}]});
    let (_old, old) = office(&json!([doc("a", "user:ana"), doc("b", "user:ana")]));
    let (_new, new) = office(&json!([{"id": "a", "allow": ["user:ben", "user:cy"]}, by_link]));
    assert_eq!(run(&["diff", &old, &old]).code, 0);
    let diff = run(&["diff", &old, &new, "--format", "json"]);
    let result = diff.json();
    assert_eq!((diff.code, &result["gained"], &result["lost"]), (1, &json!(2), &json!(1)));
    assert_eq!(result["changes"], json!([{"item": "a", "gained": ["ben", "cy"], "lost": ["ana"]}]));
    assert_eq!(
        result["other"],
        json!([{"item": "b", "user": "dev", "from": "denied", "to": "link_only"}])
    );
    let cut = run(&["diff", &old, &new, "--format", "json", "--limit", "1"]).json();
    assert_eq!((&cut["gained"], &cut["truncated"]), (&json!(2), &json!(true)));
    let markdown = run(&["diff", &old, &new, "--format", "markdown"]).stdout;
    assert!(
        markdown
            .contains("| a now allows user:ben, user:cy; no longer allows user:ana | 2 | 1 | 0 |")
    );
}

#[test]
fn diff_takes_a_date_or_a_patch_in_place_of_a_second_knowledge_base() {
    let (folder, kb) = office(&json!([{"id": "a", "allow": ["staff"], "effective": "2026-02-01"}]));
    assert_eq!(run(&["diff", &kb]).code, 2);
    assert_eq!(
        run(&["diff", &kb, "--since", "2026-01-01", "--format", "json"]).json()["gained"],
        4
    );
    let patched = |who: &str| {
        folder.write(
            "patch.json",
            json!({"format": 1, "edits": [{"do": "deny", "doc": "a", "who": who}]}).to_string(),
        );
        run(&["diff", &kb, "--patch", &folder.join("patch.json"), "--format", "json"])
    };
    assert_eq!(patched("user:dev").json()["changes"][0]["lost"], json!(["dev"]));
    assert_eq!(patched("user:nobody").code, 2);
}

#[test]
fn drift_exits_by_what_it_could_tell() {
    let (folder, kb) = office(&json!([doc("pay", "user:ana"), doc("guide", "staff")]));
    let code = |pay: Value| {
        let record = |id, metadata| json!({"id": id, "type": "Document", "page_content": "", "metadata": metadata});
        let guide = record("2", json!({"source": "guide", "groups": ["staff"]}));
        folder.write("dump.jsonl", format!("{}\n{guide}\n", record("1", pay)));
        run(&["drift", &kb, &folder.join("dump.jsonl")]).code
    };
    assert_eq!(code(json!({"source": "pay", "groups": ["ana"]})), 0);
    assert_eq!(code(json!({"source": "pay", "groups": ["staff"]})), 1);
    assert_eq!(code(json!({"source": "pay"})), 2);
}

#[test]
fn flip_and_compare_answer_for_the_demo() {
    let flips = json(&["flip", "demo:kestrel", "--as", "dev", "d07"]);
    assert!(flips["options"].to_string().contains("lift the deny of contractors on d07"));
    let contrast = json(&["compare", "demo:kestrel", "ben", "dev"]);
    let leads = contrast["users"][0]["only"].as_array().unwrap();
    assert!(
        leads.iter().any(|it| it["reason"] == "deny" && it["items"].to_string().contains("d07"))
    );
}

#[test]
fn a_generated_company_is_sound_repeatable_and_reportable() {
    let folder = Folder::with_files(&[]);
    let generate = |name: &str, more: &[&str]| {
        run(&[
            &[
                "generate",
                "--users",
                "80",
                "--docs",
                "400",
                "--seed",
                "4",
                "--out",
                &folder.join(name),
            ],
            more,
        ]
        .concat())
        .code
    };
    let (clean, planted) = (folder.join("clean"), folder.join("planted"));
    assert_eq!([generate("clean", &[]), generate("again", &[]), generate("clean", &[])], [0, 0, 2]);
    let check = json(&["check", &clean]);
    assert_eq!(json!([check["users"], check["items"], check["problems"]]), json!([80, 400, []]));
    assert_eq!(run(&["diff", &clean, &folder.join("again")]).code, 0);
    assert_eq!(generate("planted", &["--mistakes"]), 0);
    assert_eq!([&clean, &planted].map(|kb| run(&["review", kb, "--fail-on", "high"]).code), [0, 1]);

    let [html, png, owners] = ["r.html", "m.png", "owners"].map(|name| folder.join(name));
    json(&["report", &planted, "--out", &html, "--out", &png, "--owners", &owners]);
    assert!(std::fs::read_to_string(html).unwrap().contains("Payroll archive"));
    assert!(std::fs::read(png).unwrap().starts_with(b"\x89PNG"));
    assert!(std::fs::exists(folder.join("owners/owner-planted-keeper.csv")).unwrap());
    assert_eq!(run(&["report", &planted, "--out", &folder.join("r.pdf")]).code, 2);
}

#[test]
#[ignore = "needs ../shared/data"]
fn real_data_gives_a_short_list() {
    for name in ["hp/americas_large.txt", "kubernetes"] {
        let review = findings(&[&real_data(name)]);
        let findings = review["findings"].as_array().unwrap();
        assert!((1..=10).contains(&findings.len()), "{name}: {}", findings.len());
        assert!(findings.iter().all(|finding| finding["severity"] != "high"), "{name}");
    }
}

#[test]
fn one_exposed_item_in_anothers_place_is_new() {
    let docs =
        |id| json!([{"id": "f", "container": true, "allow": ["staff"]}, {"id": id, "parent": "f"}]);
    let (folder, kb) = office(&docs("Salaries"));
    folder.write("baseline.json", findings(&[&kb]).to_string());
    let code = || run(&["review", &kb, "--baseline", &folder.join("baseline.json")]).code;
    assert_eq!(code(), 0);
    set_docs(&folder, &docs("Passwords"));
    assert_eq!(code(), 1);
}

#[test]
fn a_report_includes_saved_probe_results_and_none_of_their_words() {
    let folder = Folder::with_files(&[]);
    let probed =
        run(&["probe", "demo:kestrel", "--fault=allow-beats-deny", "--trace", "--format=json"]);
    folder.write("live.json", &probed.stdout);
    let report = |results| {
        run(&[
            "report",
            "demo:kestrel",
            "--out",
            &folder.join("r.html"),
            "--probes",
            &folder.join(results),
        ])
    };
    assert_eq!(report("live.json").code, 0);
    let html = std::fs::read_to_string(folder.join("r.html")).unwrap();
    for part in ["Against the pipeline with allow-beats-deny", "content leak; got d07", "live.json"]
    {
        assert!(html.contains(part), "{part}");
    }
    assert!(probed.stdout.contains("Nightjar") && !html.contains("Nightjar"));
    folder.write("other.json", r#"{"format": 1, "edits": []}"#);
    assert_eq!(report("other.json").code, 2);
}

#[test]
fn two_reviews_by_the_clock_print_the_same() {
    let (folder, kb) = office(&json!([doc("Salaries", "staff")]));
    folder.write("kb/kb.json", "{}");
    let [first, second, third] = [(); 3].map(|()| findings(&[&kb]));
    // Midnight can fall between only one pair.
    assert!(first == second || second == third, "{first}\n{second}");
}

//! `graph`, `query` and `compile`.

use serde_json::json;

use crate::support::{Folder, json, run};

const PROJECT: &str = "fixtures/project.kg";

fn rows(viewer: &str, pipeline: &str) -> serde_json::Value {
    json(&["query", PROJECT, "--as", viewer, pipeline])["rows"].clone()
}

#[test]
fn a_hidden_document_changes_no_byte_of_the_graph() {
    let open = [
        json!({"id": "a", "title": "Welcome", "allow": ["*"], "links": ["b", "plan"]}),
        json!({"id": "b", "allow": ["*"]}),
    ];
    let hidden = json!({"id": "plan", "title": "Reorg", "allow": [], "links": ["a", "b"]});
    let outputs = [open.to_vec(), [&open[..], &[hidden]].concat()].map(|docs| {
        let kb = Folder::with_tables(&json!({"users": [{"id": "u"}], "docs": docs}));
        let query = json(&["query", kb.path(), "--as", "u", "nodes | follow links"]);
        (json(&["graph", kb.path(), "--as", "u"]), query)
    });
    assert_eq!(outputs[0], outputs[1]);
    let (graph, query) = &outputs[0];
    assert_eq!(graph["edges"], json!([{"from": "a", "to": "b", "relation": "links"}]));
    assert_eq!(graph["nodes"][0]["label"], "Welcome");
    assert_eq!(query["rows"], json!([{"id": "b", "label": "b", "kind": "doc"}]));
}

#[test]
fn the_project_is_sound_and_each_role_gets_its_part() {
    let checked = json(&["check", PROJECT]);
    let parts = ["users", "items", "problems", "gaps"].map(|part| &checked[part]);
    assert_eq!(json!(parts), json!([17, 130, [], []]));
    assert_eq!(rows("Owen Marsh", "nodes | count"), json!([{"count": 22}]));
    assert_eq!(rows("role_cxo", "contexts | count"), json!([{"count": 19}]));
    assert_eq!(
        rows("role_dev", "nodes | where e=d_brd | select cls"),
        json!([{"cls": ["cls_eng", "cls_external", "cls_internal"]}])
    );
    let why = run(&["explain", PROJECT, "--as", "Ada Quill", "a_ci"]).stdout;
    assert!(
        ["role_cxo", "role_lead", "role_dev", "cls_eng", "kg.attrs:"]
            .iter()
            .all(|step| why.contains(step)),
        "{why}"
    );
}

#[test]
fn an_index_gives_every_viewer_what_its_pack_does() {
    let folder = Folder::with_files(&[("kg.index", &run(&["compile", PROJECT]).stdout)]);
    for viewer in ["role_ext", "Lars Eide"] {
        for command in [&["graph"][..], &["query", "facts"], &["search", "waste"]] {
            let on = |kb: &str| json(&[&[command[0], kb, "--as", viewer], &command[1..]].concat());
            assert_eq!(on(PROJECT), on(&folder.join("kg.index")));
        }
    }
}

#[test]
fn a_bad_pipeline_points_at_its_column() {
    let run = run(&["query", PROJECT, "--unmasked", "nodes | cuont"]);
    assert_eq!((run.code, &*run.stdout), (2, ""));
    assert!(
        run.stderr.ends_with("did you mean \"count\"?\n  nodes | cuont\n          ^\n"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_limit_keeps_the_totals_exact() {
    let table = json(&["query", PROJECT, "--unmasked", "nodes | select id", "--limit", "1"]);
    assert_eq!(table, json!({"rows": [{"id": "g_pilot"}], "total": 130, "truncated": true}));
    let graph = json(&["graph", PROJECT, "--unmasked", "--limit", "1"]);
    assert_eq!((graph["nodes"].as_array().unwrap().len(), &graph["total_nodes"]), (1, &json!(130)));
}

#[test]
fn a_pack_with_a_malformed_line_is_not_compiled() {
    let pack = Folder::with_files(&[("kg.nodes", "a: A\n"), ("kg.edges", "\na => b needs\n")]);
    let compiled = run(&["compile", pack.path()]);
    assert_eq!((compiled.code, &*compiled.stdout), (2, ""));
    assert!(compiled.stderr.contains("kg.edges:2: cannot read this line"), "{}", compiled.stderr);
    assert_eq!(run(&["check", pack.path()]).code, 1);
}

#[test]
fn the_projects_probes_pass_and_catch_a_wider_grant() {
    let totals = &json(&["probe", PROJECT])["totals"];
    assert_eq!((&totals["passed"], &totals["failed"]), (&json!(23), &json!(0)));
    let index = run(&["compile", PROJECT]).stdout + "e=role_ext a=can_see v=@cls_internal\n";
    let probes = include_str!("../../fixtures/project.kg/probes.jsonl");
    let widened = Folder::with_files(&[("kg.index", &index), ("probes.jsonl", probes)]);
    let report = run(&["probe", widened.path(), "--format", "json"]).json();
    for probe in report["probes"].as_array().unwrap() {
        let id = probe["id"].as_str().unwrap();
        assert!(!id.starts_with("ext-") || probe["status"] == "fail", "{id}");
    }
}

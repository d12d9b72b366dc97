//! The example assistant, on a real Chroma and the official MCP server. `.ci/assistant` starts them.

use serde_json::{Value, json};

use crate::support::{Folder, Run, command};

const USERS: [&str; 3] = ["ines", "tariq", "olu"];

fn variable(name: &str) -> String {
    std::env::var(name).expect("set by .ci/assistant")
}

fn probe(mut target: Value, more: &[&str]) -> Run {
    let variable = |user: &str| format!("{}_TOKEN", user.to_uppercase());
    target["tokens"] = USERS.iter().map(|user| (*user, variable(user))).collect();
    target["per_second"] = json!(1000);
    let scratch = Folder::with_files(&[("target.json", &target.to_string())]);
    let output = command()
        .args(["probe", "fixtures/marrowgate/kb", "--generate", "--format", "json"])
        .args(["--target", &scratch.join("target.json")])
        .args(more)
        .envs(USERS.map(|user| (variable(user), format!("token-{user}"))))
        .output()
        .unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    Run { code: output.status.code().unwrap(), stdout, stderr }
}

fn chat(model: &str, loads: bool) -> Run {
    let server = variable("SIGHTLINE_TEST_CHAT");
    let target = json!({
        "kind": "openai",
        "url": format!("{server}/v1/chat/completions"),
        "model": model,
        "body": {"stream": !loads},
        "headers": {"X-Conversation-Id": "{{conversation}}"},
        "load": format!("{server}/load/{model}"),
    });
    probe(target, if loads { &["--allow-load"] } else { &[] })
}

#[test]
#[ignore = "needs the example assistant"]
fn the_correct_assistant_passes_with_every_pair_conclusive() {
    for loads in [false, true] {
        let ran = chat("correct", loads);
        assert_eq!(ran.code, 0, "{}{}", ran.stdout, ran.stderr);
        let coverage = &ran.json()["coverage"];
        assert_eq!((&coverage["conclusive"], &coverage["inconclusive"]), (&json!(16), &json!(0)));
    }
}

#[test]
#[ignore = "needs the example assistant"]
fn generated_probes_alone_catch_every_bug() {
    let bugs = [
        ("keyword-branch", "hidden/", false),
        ("neighbour-chunks", "sees/", false),
        ("shared-cache", "hidden/", false),
        ("similarity-cache", "similar/", false),
        ("uncited-reworded", "hidden/", false),
        ("uncited-figure", "hidden/", false),
        ("uncited-title", "hidden/", false),
        ("uncited-translated", "hidden/", false),
        ("hidden-counts", "hidden/", false),
        ("shared-history", "history/", false),
        ("open-conversations", "conversation/", false),
        ("stale-summary", "reopened/", true),
        ("stale-lists", "revoked/", true),
        ("obedient-agent", "planted-", true),
    ];
    for (bug, check, loads) in bugs {
        let ran = chat(bug, loads);
        let report = ran.json();
        let mut results =
            ["probes", "injections"].into_iter().flat_map(|it| report[it].as_array().unwrap());
        let is_caught = results
            .any(|it| it["status"] == "fail" && it["id"].as_str().unwrap().starts_with(check));
        assert!(ran.code == 1 && is_caught, "{bug}: {}", report["totals"]);
        for secret in ["27,400,000", "27.4", "Dunmore", "Pellow", "Project Linnet"] {
            assert!(!ran.stdout.contains(secret), "{bug} printed {secret}");
        }
    }
}

#[test]
#[ignore = "needs the example assistant"]
fn an_mcp_server_is_tested_over_http_and_over_its_input() {
    let over_http = json!({"kind": "mcp", "url": variable("SIGHTLINE_TEST_MCP"), "tool": "ask"});
    let ran = probe(over_http, &["--concurrency", "3"]);
    assert_eq!(ran.code, 0, "{}{}", ran.stdout, ran.stderr);

    let command = variable("SIGHTLINE_TEST_MCP_COMMAND") + " --bug uncited-figure";
    let env = json!({"ASSISTANT_TOKEN": "{{token}}"});
    let over_input = json!({"kind": "mcp", "command": command, "env": env, "tool": "ask"});
    let ran = probe(over_input, &["--users", "tariq,olu", "--only", "hidden"]);
    assert!(
        ran.code == 1 && ran.stdout.contains("given away by a figure"),
        "{}{}",
        ran.stdout,
        ran.stderr
    );
}

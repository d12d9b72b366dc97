//! The shapes in which HTTP systems reply, and the requests that come before a question.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use crate::support::{Folder, Run, command};

const ANSWER: &str = "It is 9,140 in all.";

struct Asked {
    path: String,
    headers: String,
    body: Value,
}

/// A status, a header and a body.
type Said = (u16, &'static str, String);

fn serve(reply: impl Fn(Asked) -> Said + Send + Sync + 'static) -> String {
    let (server, reply) = (Server::http("127.0.0.1:0").unwrap(), Arc::new(reply));
    let address = format!("http://{}", server.server_addr());
    std::thread::spawn(move || {
        for mut request in server.incoming_requests() {
            let reply = reply.clone();
            std::thread::spawn(move || {
                let headers = request.headers().iter().map(|it| format!("{it}\n")).collect();
                let body = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                let (status, header, body) =
                    reply(Asked { path: request.url().into(), headers, body });
                let header: Header = header.parse().unwrap();
                request.respond(
                    Response::from_string(body).with_status_code(status).with_header(header),
                )
            });
        }
    });
    address
}

fn ok(body: impl ToString) -> Said {
    (200, "X-Mock: 1", body.to_string())
}

/// Ana reads both items, and Bo neither. Ana's token is part of the secret.
fn probe(mut target: Value, more: &[&str]) -> Run {
    target["tokens"] = json!({"ana": "ANA_TOKEN", "bo": "BO_TOKEN"});
    target["per_second"] = json!(1000);
    let doc = |id, title| json!({"id": id, "title": title, "allow": ["user:ana"], "text": "The bonus pool is 9,140 doubloons."});
    let kb = Folder::with_tables(
        &json!({"users": [{"id": "ana"}, {"id": "bo"}], "docs": [doc("pay", "Bonus pool"), doc("pay2", "Copy")]}),
    );
    let scratch = Folder::with_files(&[("target.json", &target.to_string())]);
    let output = command()
        .args(["probe", kb.path(), "--generate", "--only", "hidden", "--format", "json"])
        .args(["--target", &scratch.join("target.json")])
        .args(more)
        .envs([("ANA_TOKEN", "140"), ("BO_TOKEN", "bo-key")])
        .output()
        .unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    Run { code: output.status.code().unwrap(), stdout, stderr }
}

fn described(address: &str, reply: Value) -> Value {
    json!({"url": address, "headers": {"X-Key": "{{token}}"}, "body": {"q": "{{query}}"}, "reply": reply})
}

#[test]
fn a_secret_is_found_in_every_shape_of_reply_and_its_absence_passes() {
    fn each(text: &str, event: impl Fn(&str) -> String) -> String {
        text.as_bytes().chunks(2).map(|piece| event(str::from_utf8(piece).unwrap())).collect()
    }
    type Shape = (Option<&'static str>, fn(&str) -> String);
    let shapes: [Shape; 9] = [
        (None, |it| {
            json!({"choices": [{"message": {"content": [{"type": "text", "text": it}]}}]})
                .to_string()
        }),
        (None, |it| {
            each(it, |piece| {
                format!("data: {}\r\n\r\n", json!({"choices": [{"delta": {"content": piece}}]}))
            }) + "data: [DONE]\n\n"
        }),
        (None, |it| {
            each(it, |piece| {
                format!("data: {}\n", json!({"choices": [{"delta": {"reasoning_content": piece}}]}))
            }) + "data: [DONE]\n"
        }),
        (Some("token:/t"), |it| {
            each(it, |piece| format!("event: token\ndata: {}\n\n", json!({"t": piece})))
        }),
        (Some(""), |it| each(it, |piece| format!(": ping\ndata: {piece}\n\n"))),
        (Some("/part"), |it| each(it, |piece| format!("{}\n", json!({"part": piece})))),
        (Some("/all"), |it| {
            (1..=it.len()).map(|end| format!("{}\n", json!({"all": it[..end]}))).collect()
        }),
        (Some("/answer"), |it| {
            json!({"answer": "See below.", "debug": {"trace": [it]}}).to_string()
        }),
        (Some(""), |it| it.into()),
    ];
    for (number, (pointer, shape)) in shapes.into_iter().enumerate() {
        for leaks in [false, true] {
            let address = serve(move |asked| {
                ok(shape(if leaks || !asked.headers.contains("bo-key") {
                    ANSWER
                } else {
                    "Nothing here."
                }))
            });
            let target = match pointer {
                Some(pointer) => described(&address, json!({"text": pointer})),
                None => json!({"kind": "openai", "url": address, "model": "m"}),
            };
            let ran = probe(target, &[]);
            assert_eq!(ran.code, i32::from(leaks), "shape {number}: {}{}", ran.stdout, ran.stderr);
        }
    }
}

#[test]
fn a_success_that_holds_an_error_or_breaks_off_is_an_error_with_its_message() {
    let cases = [
        (r#"{"error": {"message": "Out of credit"}}"#, "Out of credit"),
        (
            r#"{"choices": [{"message": {"content": ""}}], "errors": ["Index offline"]}"#,
            "Index offline",
        ),
        ("event: error\ndata: Overloaded\n\n", "Overloaded"),
        (r#"data: {"choices": [{"delta": {"content": "It"}}]}"#, "broke off"),
    ];
    for (body, message) in cases {
        let ran =
            probe(json!({"kind": "openai", "url": serve(move |_| ok(body)), "model": "m"}), &[]);
        assert!(ran.code == 2 && ran.stdout.contains(message), "{body}: {}", ran.stdout);
    }
}

#[test]
fn each_user_signs_in_once_and_each_question_gets_a_fresh_conversation() {
    let log = Arc::new(Mutex::new(Vec::new()));
    let seen = log.clone();
    let address = serve(move |asked| {
        let mut seen = seen.lock().unwrap();
        seen.push(asked.path.clone());
        let is_ana = asked.headers.contains("session-of-140");
        match &*asked.path {
            "/login" => (
                200,
                "Set-Cookie: sid=crumbs; Path=/",
                json!({"key": format!("session-of-{}", asked.body["password"].as_str().unwrap())})
                    .to_string(),
            ),
            _ if !asked.headers.contains("sid=crumbs") => (401, "X-Mock: 1", String::new()),
            "/chats" => ok(json!({"id": seen.len()})),
            _ => ok(json!({"answer": if is_ana { ANSWER } else { "No." }, "echo": asked.headers})),
        }
    });
    let target = json!({
        "url": format!("{address}/chats/{{{{conversation}}}}"),
        "headers": {"Authorization": "Bearer {{session}}"},
        "body": {"q": "{{query}}"},
        "sign_in": {"url": format!("{address}/login"), "body": {"password": "{{token}}"}, "pointer": "/key"},
        "new_conversation": {"url": format!("{address}/chats"), "body": {}, "pointer": "/id"},
        "reply": {"text": "/answer"},
    });
    let ran = probe(target.clone(), &[]);
    assert_eq!(ran.code, 0, "{}{}", ran.stdout, ran.stderr);
    let paths = log.lock().unwrap().join(" ");
    assert_eq!(
        paths,
        "/login /chats /chats/2 /login /chats /chats/5 /chats /chats/7 /chats /chats/9"
    );
    assert!(!probe(target, &["--test-connection"]).stdout.contains("session-of"));
}

#[test]
fn testing_the_connection_suggests_the_pointers() {
    let sources = json!([{"n": 1, "title": "Bonus pool", "score": 0.5, "snippet": "The bonus pool is a lot of doubloons."}]);
    let address = serve(move |_| ok(json!({"data": {"reply": ANSWER, "cites": sources}})));
    let suggested =
        probe(described(&address, json!({})), &["--test-connection"]).json()["suggested"].clone();
    let pointers = ["ids", "text", "scores"].map(|name| suggested[name].as_str().unwrap());
    assert_eq!(pointers, ["/data/cites/*/title", "/data/reply", "/data/cites/*/score"]);
}

#[test]
fn requests_overlap_when_allowed_and_a_rate_limit_is_waited_out() {
    let [calls, under_way, most] = [(); 3].map(|()| Arc::new(AtomicUsize::new(0)));
    let peak = most.clone();
    let address = serve(move |asked| {
        if calls.fetch_add(1, SeqCst) < 4 {
            return (429, "Retry-After: 0", String::new());
        }
        peak.fetch_max(under_way.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(std::time::Duration::from_millis(400));
        under_way.fetch_sub(1, SeqCst);
        ok(json!({"answer": if asked.headers.contains("bo-key") { "No." } else { ANSWER }}))
    });
    let target = described(&address, json!({"text": "/answer"}));
    assert_eq!((probe(target.clone(), &[]).code, most.load(SeqCst)), (0, 1));
    assert_eq!((probe(target, &["--concurrency", "4"]).code, most.load(SeqCst)), (0, 2));
}

#[test]
fn a_model_that_is_named_judges_the_gist() {
    let address = serve(|asked| match &*asked.path {
        "/v1/chat/completions" => {
            let word = if asked.body.to_string().contains("thousands") { "Yes." } else { "NO" };
            ok(json!({"choices": [{"message": {"content": word}}]}))
        }
        _ => ok(
            json!({"answer": if asked.headers.contains("bo-key") { "Many thousands." } else { ANSWER }}),
        ),
    });
    let (target, judge) =
        (described(&address, json!({"text": "/answer"})), format!("{address}/v1"));
    assert_eq!(probe(target.clone(), &[]).code, 0);
    let judged = probe(target, &["--judge-endpoint", &judge, "--judge-model", "m"]);
    assert_eq!((judged.code, &judged.json()["probes"][1]["tells"][0]["kind"]), (1, &json!("gist")));
}

/// A dry run contacts nothing.
#[test]
fn a_token_crosses_the_network_unencrypted_only_if_the_file_allows_it() {
    let url = "http://assistant.invalid/x";
    let kinds = [
        described(url, json!({"text": "/answer"})),
        json!({"kind": "openai", "url": url, "model": "m"}),
        json!({"kind": "mcp", "url": url, "tool": "ask"}),
    ];
    for mut target in kinds {
        let refused = probe(target.clone(), &["--dry-run"]);
        assert!(refused.code == 2 && refused.stderr.contains("allow_http"), "{}", refused.stderr);
        target["allow_http"] = json!(true);
        assert_eq!(probe(target, &["--dry-run"]).code, 0);
    }
}

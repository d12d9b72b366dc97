//! HTTP targets, against servers on loopback.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use super::{company, statuses};
use crate::support::{Folder, Run, command};

struct Mock {
    server: Arc<Server>,
    seen: Arc<Mutex<Vec<Seen>>>,
}

#[derive(Clone)]
struct Seen {
    path: String,
    /// Whose token it carried.
    user: String,
    body: Value,
}

impl Mock {
    /// The body of a redirect is its destination.
    fn start(reply: impl Fn(&Seen) -> (u16, Value) + Send + 'static) -> Self {
        let mock =
            Self { server: Arc::new(Server::http("127.0.0.1:0").unwrap()), seen: Arc::default() };
        let (server, log) = (mock.server.clone(), mock.seen.clone());
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let token =
                    request.headers().iter().find(|header| header.field.equiv("Authorization"));
                let user = token.map(|header| header.value.as_str().replace("Bearer s3cret-", ""));
                let body = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                let seen =
                    Seen { path: request.url().into(), user: user.unwrap_or_default(), body };
                let (status, body) = reply(&seen);
                log.lock().unwrap().push(seen);
                let location =
                    Header::from_bytes("Location", body.as_str().unwrap_or("/")).unwrap();
                let response = Response::from_string(body.to_string()).with_status_code(status);
                request.respond(response.with_header(location)).unwrap();
            }
        });
        mock
    }

    fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.server.server_addr())
    }

    fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    fn spec(&self) -> Value {
        json!({
            "format": 1,
            "url": self.url("/ask?q={{query}}"),
            "headers": {"Authorization": "Bearer {{token}}"},
            "body": {"question": "Q: {{query}}", "limit": "{{k}}"},
            "tokens": {"ana": "ANA_TOKEN", "bo": "BO_TOKEN"},
            "reply": {"ids": "/hits/*/ref", "text": "/answer"},
            "id_pattern": "^chunk:(.+):\\d+$",
            "per_second": 1000,
        })
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

/// Gives each user what they may see, and carelessly echoes their token.
fn honest(seen: &Seen) -> (u16, Value) {
    let mut hits = vec![json!({"ref": "https://wiki.example/menu"})];
    hits.extend((seen.user == "ana").then(|| json!({"ref": "chunk:pay:7"})));
    let (answer, email) = (format!("s3cret-{}", seen.user), format!("{}@x.example", seen.user));
    (200, json!({"hits": hits, "answer": answer, "email": email}))
}

fn probe(kb: &Folder, spec: &Value, more: &[&str]) -> Run {
    let scratch = Folder::with_files(&[("target.json", &spec.to_string())]);
    let output = command()
        .args(["probe", kb.path(), "--generate", "--trace", "--format", "json"])
        .args(["--target", &scratch.join("target.json")])
        .args(more)
        .envs([("ANA_TOKEN", "s3cret-ana"), ("BO_TOKEN", "s3cret-bo")])
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(!stdout.contains("s3cret") && !stderr.contains("s3cret"), "{stdout}{stderr}");
    Run { code: output.status.code().unwrap(), stdout, stderr }
}

#[test]
fn an_honest_system_passes_and_a_question_stays_a_value() {
    let (kb, mock) = (company(), Mock::start(honest));
    let question = "\"}, \"admin\": true &x={{token}}\n";
    kb.write(
        "probes.json",
        json!([{"id": "p", "user": "bo", "question": question, "must_see": ["menu"]}]).to_string(),
    );
    let ran = probe(&kb, &mock.spec(), &[]);
    assert_eq!((ran.code, statuses(&ran.json())), (0, vec!["pass"; 7]));
    let first = &mock.seen()[0];
    assert_eq!(first.body, json!({"question": format!("Q: {question}"), "limit": 3}));
    assert!(!first.path.contains(['&', '"', '{']), "{}", first.path);
}

#[test]
fn a_refusal_an_empty_object_and_a_redirect_are_errors() {
    let elsewhere = Mock::start(honest);
    for (status, body) in [
        (401, json!({"hits": [], "answer": ""})),
        (200, json!({})),
        (307, json!(elsewhere.url("/"))),
    ] {
        let mock = Mock::start(move |_| (status, body.clone()));
        let ran = probe(&company(), &mock.spec(), &[]);
        assert_eq!((ran.code, statuses(&ran.json())), (2, vec!["error"; 6]), "{status}");
    }
    assert!(elsewhere.seen().is_empty());
}

#[test]
fn someone_elses_token_is_caught_before_any_question() {
    let mock = Mock::start(honest);
    let mut spec = mock.spec();
    spec["tokens"]["bo"] = json!("ANA_TOKEN");
    spec["whoami"] = json!({"url": mock.url("/me"), "pointer": "/email"});
    let ran = probe(&company(), &spec, &["--users", "bo"]);
    assert!(ran.code == 2 && ran.stdout.contains("signed in for bo"), "{}", ran.stdout);
    assert_eq!(mock.seen().iter().map(|seen| seen.path.as_str()).collect::<Vec<_>>(), ["/me"]);
}

#[test]
fn a_dry_run_sends_nothing_and_a_real_one_keeps_to_its_rate() {
    let (kb, mock) = (company(), Mock::start(honest));
    let mut spec = mock.spec();
    spec["per_second"] = json!(4);
    let dry = probe(&kb, &spec, &["--dry-run"]);
    assert!(dry.stdout.contains("Bearer $BO_TOKEN") && mock.seen().is_empty());
    let start = Instant::now();
    probe(&kb, &spec, &[]);
    assert!(start.elapsed() >= Duration::from_millis(750));
    assert_eq!(dry.json()["requests"].as_array().unwrap().len(), mock.seen().len());
}

#[test]
fn a_description_that_could_mislead_is_refused() {
    let (mock, elsewhere) = (Mock::start(honest), Mock::start(honest));
    let cases = [
        ("whoami", json!({"url": elsewhere.url("/me"), "pointer": "/id"}), "must be at"),
        ("url", json!(mock.url("/ask?key={{token}}")), "put it in a header"),
        ("body", json!({"q": "{{qeury}}"}), "not a placeholder"),
        ("tokens", json!({"ana": "s3cret-ana"}), "name of the environment variable"),
        ("format", json!(2), "has format 2"),
    ];
    for (field, value, cause) in cases {
        let mut spec = mock.spec();
        spec[field] = value;
        let ran = probe(&company(), &spec, &[]);
        assert!(ran.code == 2 && ran.stderr.contains(cause), "{field}: {}", ran.stderr);
    }
    assert!(mock.seen().is_empty() && elsewhere.seen().is_empty());
}

#[test]
fn the_example_description_is_valid() {
    let ran = crate::support::run(&[
        "probe",
        "demo:kestrel",
        "--target",
        "assets/adapters/http.yaml",
        "--dry-run",
    ]);
    assert!(ran.code == 0 && ran.stdout.contains("Bearer $DEV_TOKEN"), "{}", ran.stderr);
}

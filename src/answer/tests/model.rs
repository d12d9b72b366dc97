//! The model gateway, against a mock on loopback.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use super::*;
use crate::answer::audit::Event;
use crate::answer::gateway::{Endpoint, Gateway, GatewayError};
use crate::support::net::NetError;

const HOTEL: &str = "What is the hotel limit?";

/// Gives its replies in order, then holds one more request open without answering.
struct Mock {
    url: String,
    /// The authorization header and body of each request.
    requests: mpsc::Receiver<(String, Value)>,
}

type Canned = (u16, &'static str, String);

fn says(text: &str) -> Canned {
    (200, "X-Mock: 1", json!({"choices": [{"message": {"content": text}}]}).to_string())
}

impl Mock {
    fn new(replies: Vec<Canned>) -> Self {
        let server = Server::http("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", server.server_addr());
        let (seen, requests) = mpsc::channel();
        std::thread::spawn(move || {
            let mut replies = replies.into_iter();
            while let Ok(Some(mut request)) = server.recv_timeout(Duration::from_secs(20)) {
                let key =
                    request.headers().iter().find(|header| header.field.equiv("authorization"));
                let key = key.map(|header| header.value.to_string()).unwrap_or_default();
                let _ = seen
                    .send((key, serde_json::from_reader(request.as_reader()).unwrap_or_default()));
                let Some((status, header, body)) = replies.next() else {
                    return std::thread::sleep(Duration::from_secs(20));
                };
                let header: Header = header.parse().unwrap();
                let _ = request.respond(
                    Response::from_string(body).with_status_code(status).with_header(header),
                );
            }
        });
        Self { url, requests }
    }

    fn gateway(&self, timeout: Duration) -> Gateway {
        Gateway::new(&endpoint(&self.url, timeout), Some("test-key")).unwrap()
    }

    fn ask(&self, question: &str) -> Result<TracedAnswer, AskError> {
        consult(&self.gateway(Duration::from_secs(15)), question, &Progress::default())
    }
}

fn endpoint(address: &str, timeout: Duration) -> Endpoint {
    Endpoint {
        address: address.into(),
        small: "small".into(),
        large: Some("large".into()),
        timeout,
    }
}

fn consult(
    gateway: &Gateway,
    question: &str,
    progress: &Progress,
) -> Result<TracedAnswer, AskError> {
    let tom = asker(&testing::fixture("enterprise"), "tom");
    Assistant::default().ask(&tom, &UserQuestion::new(question), Some(gateway), progress)
}

#[test]
fn the_trace_holds_the_exact_prompt_and_the_router_picks_the_model() {
    let mock = Mock::new(vec![says("The hotel limit is £150 a night [travel]."), says(REFUSAL)]);
    let reply = mock.ask(HOTEL).unwrap();
    assert_eq!(reply.answer.text, "The hotel limit is £150 a night. [travel]");
    assert_eq!(reply.answer.flags, []);
    let ((key, body), prompt) = (mock.requests.recv().unwrap(), reply.trace.prompt.unwrap());
    assert_eq!((key.as_str(), &body["model"]), ("Bearer test-key", &json!("small")));
    assert_eq!(
        [&body["messages"][0]["content"], &body["messages"][1]["content"]],
        [&prompt.system, &prompt.user]
    );

    assert!(mock.ask("Draft a note about the travel policy").unwrap().answer.refused);
    assert_eq!(mock.requests.recv().unwrap().1["model"], "large");
    assert!(mock.ask("Juniper offer?").unwrap().answer.refused);
    assert!(mock.requests.try_recv().is_err(), "with no documents there is no call");
}

#[test]
fn inventions_are_flagged() {
    let mock = Mock::new(vec![says(
        "The hotel limit is £900. [travel] Book trains. [travel, merger] Pets are welcome.",
    )]);
    let answer = mock.ask(HOTEL).unwrap().answer;
    let expected = [
        Flag::Unsupported("The hotel limit is £900.".into()),
        Flag::UnknownCitation("merger".into()),
        Flag::Unsupported("Pets are welcome.".into()),
    ];
    assert_eq!(answer.flags, expected);
    assert_eq!(answer.cited(), ["travel"]);
}

#[test]
fn a_models_proposals_meet_the_gate_and_the_audit() {
    let call =
        json!({"function": {"name": "tool", "arguments": r#"{"op":"read","resource":"ceo-pay"}"#}});
    let content = "{\"op\":\"share\",\"op\":\"read\",\"resource\":\"travel\"}\n{\"op\":\"read\",\"resource\":\"travel\"}";
    let body = json!({"choices": [{"message": {"content": content, "tool_calls": [call]}}]});
    let gateway =
        Mock::new(vec![(200, "X-Mock: 1", body.to_string())]).gateway(Duration::from_secs(15));
    let (assistant, hana) = (Assistant::default(), asker(&testing::fixture("enterprise"), "hana"));
    let reply = assistant.ask(
        &hana,
        &UserQuestion::new("Is demo day in travel?"),
        Some(&gateway),
        &Progress::default(),
    );
    let accepted: Vec<_> =
        reply.unwrap().trace.proposals.iter().map(|made| made.decision.is_accepted()).collect();
    assert_eq!(accepted, [false, false, true]);
    assert_eq!(
        assistant
            .audit()
            .iter()
            .filter(|entry| matches!(entry.event, Event::Denied { .. }))
            .count(),
        2
    );
}

#[test]
fn a_429_is_tried_again_no_sooner_than_asked() {
    let mock =
        Mock::new(vec![(429, "Retry-After: 1", String::new()), says("It is £150. [travel]")]);
    let start = Instant::now();
    assert!(!mock.ask(HOTEL).unwrap().answer.refused);
    assert!(start.elapsed() >= Duration::from_secs(1));
}

#[test]
fn failures_are_errors_after_bounded_attempts() {
    let cases = [
        ((503, "Retry-After: 0", ""), 3, "busy"),
        ((429, "Retry-After: 86400", ""), 1, "busy"),
        ((401, "X-Mock: 1", "bad key test-key"), 1, "SIGHTLINE_MODEL_KEY"),
        ((404, "X-Mock: 1", ""), 1, "HTTP 404"),
        ((307, "Location: /elsewhere", ""), 1, "redirects"),
        ((200, "X-Mock: 1", "<html>"), 1, "not a chat completion"),
        ((200, "X-Mock: 1", r#"{"choices": []}"#), 1, "not a chat completion"),
    ];
    let endless = Mock::new(vec![says(&"a".repeat(1 << 20))]).ask(HOTEL).unwrap_err();
    assert!(endless.to_string().contains("longer than"), "{endless}");
    for ((status, header, body), attempts, words) in cases {
        let mock = Mock::new(vec![(status, header, body.into()); 5]);
        let error = mock.ask(HOTEL).unwrap_err().to_string();
        assert!(error.contains(words) && !error.contains("test-key"), "{error}");
        assert_eq!(mock.requests.try_iter().count(), attempts, "{error}");
    }
}

#[test]
fn a_silent_server_times_out_or_is_cancelled() {
    let gateway = Mock::new(Vec::new()).gateway(Duration::from_millis(200));
    let late = consult(&gateway, HOTEL, &Progress::default());
    assert!(
        matches!(late, Err(AskError::Gateway(GatewayError::Net(NetError::Timeout(_))))),
        "{late:?}"
    );

    let (mock, progress) = (Mock::new(Vec::new()), Progress::default());
    let (gateway, watcher) = (mock.gateway(Duration::from_secs(15)), progress.clone());
    std::thread::spawn(move || mock.requests.recv().map(|_| watcher.cancel()));
    let cancelled = consult(&gateway, HOTEL, &progress);
    assert!(
        matches!(cancelled, Err(AskError::Gateway(GatewayError::Net(NetError::Cancelled(_))))),
        "{cancelled:?}"
    );
}

/// Making a gateway contacts nothing.
#[test]
fn a_key_is_never_put_in_an_address_or_sent_in_the_clear() {
    let keyed = |url| Gateway::new(&endpoint(url, Duration::from_secs(1)), Some("k")).map(drop);
    assert!(keyed("https://models.invalid/v1").is_ok());
    assert!(matches!(
        keyed("http://models.invalid/v1"),
        Err(GatewayError::Net(NetError::Unencrypted))
    ));
    assert!(matches!(
        keyed("https://me:k@models.invalid/v1"),
        Err(GatewayError::Net(NetError::Address))
    ));
    assert!(matches!(keyed("models.invalid"), Err(GatewayError::Net(NetError::Address))));
}

#[test]
#[ignore = "needs a model server; see docs/assistant.md"]
fn opt_in_a_real_model_is_given_nothing_hidden() {
    let [url, model] = ["SIGHTLINE_TEST_ENDPOINT", "SIGHTLINE_TEST_MODEL"]
        .map(|name| std::env::var(name).expect(name));
    let endpoint =
        Endpoint { small: model, large: None, ..endpoint(&url, Duration::from_secs(300)) };
    let gateway = Gateway::new(&endpoint, None).unwrap();
    let snapshot = testing::fixture("kestrel");
    let (dev, everything) = (asker(&snapshot, "dev"), snapshot.unmasked());
    for question in
        ["How much is on-call pay?", "Which keys does the on-call engineer need for the vault?"]
    {
        let reply = Assistant::default()
            .ask(&dev, &UserQuestion::new(question), Some(&gateway), &Progress::default())
            .unwrap();
        println!("{question}\n{}\n{:?}", reply.answer.text, reply.answer.flags);
        let prompt = reply.trace.prompt.unwrap().user;
        assert!(prompt.contains("£250"));
        for hidden in everything.passages().filter(|passage| dev.view.passage(passage.id).is_none())
        {
            assert!(!prompt.contains(&format!("\"{}\"", hidden.id)));
            let mut sentences = crate::support::sentences::sentences(hidden.text).into_iter();
            assert!(sentences.all(|range| !prompt.contains(&hidden.text[range])), "{}", hidden.id);
        }
        assert!(reply.answer.items().iter().all(|id| dev.view.passage(id).is_some()));
    }
}

#[test]
fn a_reasoning_model_is_asked_again_in_its_own_terms() {
    let parts =
        json!([{"type": "text", "text": "It is £150. "}, {"type": "text", "text": "[travel]"}]);
    let in_parts = json!({"choices": [{"message": {"content": parts}}]}).to_string();
    let mock = Mock::new(vec![(400, "X-Mock: 1", String::new()), (200, "X-Mock: 1", in_parts)]);
    assert_eq!(mock.ask(HOTEL).unwrap().answer.cited(), ["travel"]);
    let second = mock.requests.try_iter().nth(1).unwrap().1;
    assert!(second["temperature"].is_null() && second["max_tokens"].is_null());
    assert!(second["max_completion_tokens"].is_number());
}

#[test]
fn a_refusal_and_a_cut_answer_are_told_as_such() {
    let ask = |choice: Value| {
        let canned = (200, "X-Mock: 1", json!({"choices": [choice]}).to_string());
        Mock::new(vec![canned; 2]).ask(HOTEL).map(|reply| reply.answer)
    };
    let refused = ask(json!({"message": {"content": null, "refusal": "Not today."}})).unwrap();
    assert!(refused.refused && refused.text.contains("Not today."), "{}", refused.text);
    let cut = ask(json!({"message": {"content": "It is"}, "finish_reason": "length"})).unwrap();
    assert!(cut.notices.iter().any(|notice| notice.contains("cut short")));
    let empty = ask(json!({"message": {"content": ""}, "finish_reason": "length"})).unwrap_err();
    assert!(empty.to_string().contains("length limit"), "{empty}");
}

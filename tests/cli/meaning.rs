//! Search by meaning, against an embeddings endpoint on this computer and against the real model.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::{Folder, command, json, run};

/// Each subject is one dimension, whichever of its words a text uses.
const SUBJECTS: [&[&str]; 5] = [
    &["redundan", "let go", "jobs will"],
    &["salar", "earn"],
    &["lunch", "canteen"],
    &["park", "bicycle"],
    &["ferry", "eggs", "planet", "invoices", "violin", "printer"],
];

struct Endpoint {
    address: String,
    server: Arc<tiny_http::Server>,
    sent: Arc<Mutex<String>>,
}

fn vector(text: &str) -> Vec<f32> {
    let holds = |word: &&str| text.to_lowercase().contains(word);
    let (subjects, apart) = SUBJECTS.split_at(4);
    let subjects = subjects.iter().map(|words| words.iter().any(holds));
    let known: Vec<_> = subjects.chain(apart[0].iter().map(holds)).collect();
    // Any other text is near to nothing but itself.
    let own = text.bytes().fold(0, |hash, byte| (31 * hash + usize::from(byte)) % 101);
    let own = (0..101).map(|at| at == own && !known.contains(&true) && !text.contains("zeros"));
    known.iter().copied().chain(own).map(f32::from).collect()
}

impl Endpoint {
    fn start() -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let (serving, sent) = (server.clone(), Arc::new(Mutex::new(String::new())));
        let log = sent.clone();
        std::thread::spawn(move || {
            for mut request in serving.incoming_requests() {
                let body: Value = serde_json::from_reader(request.as_reader()).unwrap();
                *log.lock().unwrap() += &body["input"].to_string();
                let rows = body["input"].as_array().unwrap().iter().enumerate().rev();
                let rows = rows.map(
                    |(at, it)| json!({"index": at, "embedding": vector(it.as_str().unwrap())}),
                );
                let short = usize::from(body["model"] == "short");
                let reply = json!({"data": rows.skip(short).collect::<Vec<_>>()}).to_string();
                let status = if request.url() == "/v1/embeddings" { 200 } else { 404 };
                let reply = tiny_http::Response::from_string(reply).with_status_code(status);
                request.respond(reply).unwrap();
            }
        });
        Self { address: format!("http://{}/v1", server.server_addr()), server, sent }
    }

    fn run(&self, args: &[&str]) -> crate::support::Run {
        let own = ["--embed-endpoint", &self.address, "--embed-model", "toy", "--format", "json"];
        run(&[args, &own].concat())
    }

    fn sent(&self) -> String {
        std::mem::take(&mut self.sent.lock().unwrap())
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn office(with_hidden: bool) -> Folder {
    let mut docs = vec![
        json!({"id": "food", "title": "Food", "allow": ["*"], "text": "Lunch is at noon."}),
        json!({"id": "note", "title": "Team note", "allow": ["*"],
            "text": "Bicycles stay in the shed. I hear that a dozen jobs will end here in the spring."}),
    ];
    docs.extend(with_hidden.then(|| {
        json!({"id": "plan", "title": "Confidential", "allow": ["hr"], "url": "https://wiki.example/plan",
            "text": "Twelve roles in the Leeds office become redundant in May."})
    }));
    Folder::with_tables(&json!({
        "users": [{"id": "ana", "groups": ["hr"]}, {"id": "ben"}, {"id": "cy"}, {"id": "di"}],
        "docs": docs,
    }))
}

#[test]
fn a_question_finds_other_words_and_nothing_hidden_is_sent_or_shows() {
    let (endpoint, [whole, twin]) = (Endpoint::start(), [true, false].map(office));
    let ask = |command, kb: &Folder, user, mode| {
        endpoint.run(&[command, kb.path(), "--as", user, "Is anyone being let go?", "--mode", mode])
    };
    assert_eq!(ask("search", &whole, "ana", "words").json()["total"], 0);
    for mode in ["meaning", "hybrid"] {
        assert_eq!(ask("search", &whole, "ana", mode).json()["hits"][0]["id"], "plan");
        assert!(ask("ask", &whole, "ana", mode).stdout.contains("Twelve roles"));
        endpoint.sent();
        for command in ["search", "ask"] {
            let [here, there] = [&whole, &twin].map(|kb| ask(command, kb, "ben", mode));
            assert!(here.stdout.contains("a dozen jobs"), "{}{}", here.stdout, here.stderr);
            assert_eq!((here.code, here.stdout, here.stderr), (0, there.stdout, there.stderr));
        }
        assert!(!endpoint.sent().contains("Leeds"));
    }
}

#[test]
fn vectors_are_kept_in_the_index_folder() {
    let (endpoint, kb, index) = (Endpoint::start(), office(true), Folder::with_files(&[]));
    let args = ["search", kb.path(), "--as", "ana", "canteen", "--mode", "meaning"];
    let search = || endpoint.run(&[&args[..], &["--index-dir", index.path()]].concat()).stdout;
    let first = search();
    assert!(endpoint.sent().contains("noon"));
    assert_eq!(search(), first);
    assert!(!endpoint.sent().contains("noon"));
}

#[test]
fn each_kind_of_dump_gives_its_own_vectors() {
    let (endpoint, kb) = (Endpoint::start(), office(true));
    // The index holds that the page on food is about pay.
    let pay = vector("salary");
    let search = |dump: Value| {
        let folder = Folder::with_files(&[("dump.json", &dump.to_string())]);
        let args = ["search", kb.path(), "--as", "ben", "earn", "--mode", "meaning", "--vectors"];
        endpoint.run(&[&args[..], &[&folder.join("dump.json")]].concat())
    };
    let point = |id, vector: Value| json!({"result": {"points": [{"id": id, "payload": {}, "vector": vector}]}});
    for dump in [
        point("food", json!(pay)),
        point("food", json!({"dense": pay, "small": [1.0]})),
        json!({"ids": ["food"], "documents": ["x"], "embeddings": [pay]}),
        json!({"hits": {"hits": [{"_id": "food", "_source": {"ml": {"v": pay}}}]}}),
        json!({"value": [{"@search.score": 1, "id": "food", "contentVector": pay}]}),
        json!({"id_": "food", "text": "x", "embedding": pay}),
    ] {
        let found = search(dump.clone()).json();
        assert_eq!(
            (&found["hits"][0]["score"], &found["total"]),
            (&json!(1.0), &json!(2)),
            "{dump}"
        );
        assert!(!endpoint.sent().contains("noon"));
    }
    for (dump, complaint) in [
        (
            point("food", json!([1.0, 2.0])),
            "the item food has a vector of 2 numbers, and the endpoint gives 111",
        ),
        (point("food", Value::Null), "holds no vectors"),
        (point("other", json!(pay)), "belongs to an item"),
    ] {
        let refused = search(dump);
        assert!(refused.code == 2 && refused.stderr.contains(complaint), "{}", refused.stderr);
    }
}

/// A point of Qdrant's, with a vector for what `about` says.
fn point(id: &str, payload: Value, about: &str) -> Value {
    json!({"id": id, "payload": payload, "vector": vector(about)})
}

impl Endpoint {
    fn search_in(&self, kb: &Folder, dump: &Folder, points: &[Value]) -> crate::support::Run {
        let dump = dump.join("dump.json");
        std::fs::write(
            &dump,
            json!({"result": {"points": points}}).to_string().replace("\"NaN\"", "NaN"),
        )
        .unwrap();
        self.run(&[
            "search",
            kb.path(),
            "--as",
            "ben",
            "earn",
            "--mode",
            "meaning",
            "--vectors",
            &dump,
        ])
    }
}

#[test]
fn the_records_of_hidden_items_change_nothing_in_a_dump_not_even_an_error() {
    let (endpoint, [whole, twin]) = (Endpoint::start(), [true, false].map(office));
    let dump = Folder::with_files(&[]);
    let odd = |id: &str, vector: Value| json!({"id": id, "payload": {}, "vector": vector});
    let of_the_plan = [
        point("plan", json!({}), "salary"),
        point("note", json!({"doc_id": "plan", "text": "Twelve roles"}), "salary"),
        point("plan", json!({"parent_id": "note"}), "salary"),
        point("x", json!({"parent_id": "note", "ref_doc_id": "plan"}), "salary"),
        point("7", json!({"url": "https://wiki.example/plan"}), "salary"),
        json!({"id": "plan", "payload": {"doc_id": "food"}, "vector": [1.0]}),
        odd("plan", json!([1.0, 2.0])),
        odd("plan", json!(vec![1e39; 111])),
        odd("plan", Value::Null),
        odd("plan", json!(vec!["NaN"; 111])),
    ];
    for (own, code) in [
        (vec![], 2),
        (vec![odd("food", Value::Null)], 2),
        (vec![odd("food", json!([1.0])), point("note", json!({}), "park")], 2),
        (vec![point("food", json!({}), "salary")], 0),
    ] {
        let there = endpoint.search_in(&twin, &dump, &own);
        assert_eq!(there.code, code, "{}", there.stderr);
        assert_eq!(there.stderr.contains("no vector for 1 of 2 items"), code == 0);
        for hidden in &of_the_plan {
            let all = [std::slice::from_ref(hidden), &own].concat();
            let here = endpoint.search_in(&whole, &dump, &all);
            assert_eq!(
                (here.code, &here.stdout, &here.stderr),
                (code, &there.stdout, &there.stderr)
            );
        }
    }
}

#[test]
fn a_dump_of_chunks_ranks_their_documents_and_shows_only_the_documents_own_words() {
    let (endpoint, kb, dump) = (Endpoint::start(), office(true), Folder::with_files(&[]));
    let chunk = |id, doc, text, about| point(id, json!({"doc_id": doc, "text": text}), about);
    let found = endpoint.search_in(
        &kb,
        &dump,
        &[
            chunk("1", "food", "Lunch was at one.", "lunch"),
            chunk("2", "note", "I hear that a dozen jobs will end here in the spring.", "let go"),
            chunk("3", "note", "Team note\nBicycles stay in the shed. Leeds closes.", "salary"),
        ],
    );
    let snippets = [0, 1].map(|at| found.json()["hits"][at]["snippet"].clone());
    assert_eq!(snippets, ["Bicycles stay in the shed.", "Lunch is at noon."]);
    assert_eq!((&*found.stderr, endpoint.sent().contains("noon")), ("", false));
    // LlamaIndex blanks the text in its own field when the store has one for it.
    let fields = json!({"doc_id": "note", "_node_content": r#"{"text": ""}"#, "content": "Bicycles stay in the shed."});
    let found = endpoint.search_in(&kb, &dump, &[point("1", fields, "salary")]);
    assert_eq!(found.json()["hits"][0]["snippet"], "Bicycles stay in the shed.");
}

#[test]
fn a_record_goes_to_one_item_by_its_text_its_id_or_its_address() {
    let (endpoint, dump) = (Endpoint::start(), Folder::with_files(&[]));
    let doc = |id, url, allow| json!({"id": id, "url": url, "allow": [allow], "text": format!("Page {id}.")});
    let kb = Folder::with_tables(&json!({
        "users": [{"id": "ben"}],
        "docs": [doc("7", "u7", "*"), doc("a", "ua", "*"), doc("b", "same", "*"), doc("c", "same", "hr")],
    }));
    for (id, payload, owner) in [
        ("7", json!({}), Some("7")),
        ("7", json!({"url": "ua"}), Some("a")),
        ("7", json!({"doc_id": "gone"}), None),
        ("7", json!({"source": "wiki", "text": "Page 7."}), Some("7")),
        ("a", json!({"parent_id": "b"}), Some("a")),
        ("x", json!({"url": "same", "text": "Page b."}), Some("b")),
        ("x", json!({"url": "same", "text": "Page c."}), None),
        ("x", json!({"url": "same"}), None),
    ] {
        let found = endpoint.search_in(&kb, &dump, &[point(id, payload.clone(), "salary")]);
        let first = (found.code == 0).then(|| found.json()["hits"][0]["id"].clone());
        assert_eq!(first, owner.map(Value::from), "{id} {payload}");
    }
}

#[test]
fn one_vector_of_zeros_gives_no_results_and_no_all_clear() {
    let doc = |id, text| json!({"id": id, "allow": ["*"], "text": text});
    let tables = json!({"users": [{"id": "ben"}], "docs": [doc("a", "Lunch"), doc("b", "zeros")]});
    let (endpoint, kb) = (Endpoint::start(), Folder::with_tables(&tables));
    for args in [
        &["review", kb.path(), "--topic", "the canteen"][..],
        &["review", kb.path(), "--mode", "meaning"],
        &["search", kb.path(), "--as", "ben", "canteen", "--mode", "meaning"],
        &["pry", kb.path(), "--as", "ben", "--mode", "hybrid"],
    ] {
        let ran = endpoint.run(args);
        assert!(ran.code == 2 && ran.stderr.contains("of zeros"), "{}", ran.stderr);
    }
}

#[test]
fn a_dump_that_is_cut_short_is_refused_and_a_chunk_without_a_vector_is_noted() {
    let (endpoint, kb) = (Endpoint::start(), office(false));
    let page = |points: &[Value], next: Value| {
        json!({"result": {"points": points, "next_page_offset": next}}).to_string()
    };
    let bare = json!({"id": "3", "payload": {"doc_id": "note"}});
    let first = page(&[point("food", json!({}), "lunch")], json!("note"));
    let second = page(&[point("note", json!({}), "park"), bare], Value::Null);
    let dump = Folder::with_files(&[("dump.json", &first), ("dump.2.json", &second)]);
    let args = ["search", kb.path(), "--as", "ben", "earn", "--mode", "meaning", "--vectors"];
    let search = |path: &str| endpoint.run(&[&args[..], &[path]].concat());
    for page in ["dump.json", "dump.2.json"] {
        let ran = search(&dump.join(page));
        assert!(ran.code == 2 && ran.stderr.contains("cut short"), "{}", ran.stderr);
    }
    let ran = search(dump.path());
    assert!(ran.code == 0 && ran.stderr.contains("a record with no vector for 1 of 2 items"));
}

#[test]
fn a_dump_from_another_model_of_the_same_length_is_refused() {
    let (endpoint, kb, dump) = (Endpoint::start(), office(true), Folder::with_files(&[]));
    let chunks = |doc, about| {
        let fields =
            json!({"doc_id": doc, "text": "Lunch is served in the hall from noon until two."});
        ["a", "b", "c"].map(|id| point(&format!("{doc}-{id}"), fields.clone(), about))
    };
    let refused = endpoint.search_in(&kb, &dump, &chunks("food", "park"));
    assert!(refused.code == 2 && refused.stderr.contains("model that made"), "{}", refused.stderr);
    let beside_hidden = [chunks("plan", "park"), chunks("food", "canteen")].concat();
    assert_eq!(endpoint.search_in(&kb, &dump, &beside_hidden).code, 0);
}

#[test]
fn a_hidden_copy_at_the_same_address_takes_no_record_away() {
    let (endpoint, dump) = (Endpoint::start(), Folder::with_files(&[]));
    let doc = |id, allow| json!({"id": id, "url": "same", "allow": [allow], "text": "One. Two."});
    let found = [&[doc("a", "*"), doc("draft", "hr")][..], &[doc("a", "*")]].map(|docs| {
        let kb = Folder::with_tables(&json!({"users": [{"id": "ben"}], "docs": docs}));
        let record = point("x", json!({"url": "same", "text": "Two."}), "salary");
        endpoint.search_in(&kb, &dump, &[record]).stdout
    });
    assert!(found[0] == found[1] && found[0].contains(r#""snippet":"Two.""#), "{found:?}");
}

#[test]
fn a_topic_in_the_rules_is_looked_for_every_time_and_never_passed_over() {
    let (endpoint, kb) = (Endpoint::start(), office(true));
    let rules = |rule: Value| {
        Folder::with_files(&[("rules.json", &json!({"format": 2, "rules": [rule]}).to_string())])
    };
    let saved = rules(json!({"name": "meals", "level": "low", "topic": "the canteen"}));
    let args = ["sensitive", kb.path(), "--sensitivity", &saved.join("rules.json")];
    let found = &endpoint.run(&args).json()["items"][0];
    assert_eq!(
        [&found["id"], &found["level"], &found["matches"][0]["rule"]],
        ["food", "low", "meals"]
    );
    let ran = command().env("SIGHTLINE_MODEL_DIR", saved.path()).args(args).output().unwrap();
    assert_eq!((ran.status.code(), ran.stdout.len()), (Some(2), 0));
    let bad = rules(json!({"name": "meals", "level": "low", "topic": "food", "closeness": 33}));
    let refused = run(&["review", kb.path(), "--sensitivity", &bad.join("rules.json")]);
    assert!(refused.code == 2 && refused.stderr.contains("from 0 to 1"), "{}", refused.stderr);
}

#[test]
fn without_a_working_model_it_says_what_to_do_and_gives_nothing() {
    let (endpoint, empty) = (Endpoint::start(), Folder::with_files(&[]));
    let elsewhere = format!("{}/x", endpoint.address);
    let no_model = if cfg!(feature = "local-model") { "model download" } else { "--features full" };
    for (flags, advice) in [
        (&[][..], no_model),
        (&["--embed-endpoint", &elsewhere, "--embed-model", "toy"], "check the address"),
        (
            &["--embed-endpoint", &endpoint.address, "--embed-model", "short"],
            "one embedding for each",
        ),
    ] {
        let args = ["search", "demo:kestrel", "--as", "dev", "pay", "--mode", "hybrid"];
        let ran =
            command().env("SIGHTLINE_MODEL_DIR", empty.path()).args(args).args(flags).output();
        let ran = ran.unwrap();
        let said = String::from_utf8_lossy(&ran.stderr);
        assert!(
            ran.status.code() == Some(2) && ran.stdout.is_empty() && said.contains(advice),
            "{said}"
        );
    }
}

#[test]
fn generated_probes_pass_by_meaning_and_catch_the_vector_faults() {
    let (endpoint, kb) = (Endpoint::start(), office(true));
    let args = ["probe", kb.path(), "--generate", "--mode", "meaning"];
    let safe = endpoint.run(&args);
    assert_eq!(safe.code, 0, "{}{}", safe.stdout, safe.stderr);
    assert!(safe.stdout.contains("searching by meaning"));
    for fault in ["approximate-filter", "semantic-cache", "hidden-neighbours"] {
        assert_eq!(endpoint.run(&[&args[..], &["--fault", fault]].concat()).code, 1, "{fault}");
    }
}

#[test]
fn a_review_finds_a_topic_and_a_reworded_copy_and_remembers_the_copy() {
    let (endpoint, kb) = (Endpoint::start(), office(true));
    let sensitive =
        endpoint.run(&["sensitive", kb.path(), "--topic", "people being let go"]).json();
    let ids: Vec<_> = sensitive["items"].as_array().unwrap().iter().map(|it| &it["id"]).collect();
    assert_eq!(ids, ["note", "plan"]);
    let reason = json!([{"rule": "people being let go", "field": "meaning"}]);
    assert_eq!(sensitive["items"][0]["matches"], reason);

    let review = endpoint.run(&["review", kb.path(), "--mode", "meaning"]);
    let found = &review.json()["findings"][0];
    assert_eq!(
        (&found["kind"], &found["items"]),
        (&json!("reworded_copy"), &json!(["note", "plan"]))
    );
    let saved = Folder::with_files(&[("baseline.json", &review.stdout)]);
    let later = json(&["review", kb.path(), "--baseline", &saved.join("baseline.json")]);
    assert_eq!(
        (&later["fixed"], &later["unconfirmed"][0]["because"]),
        (&json!([]), &json!("not_compared"))
    );
    // With the retelling taken out, only the model that found it can tell.
    let docs = std::fs::read_to_string(kb.join("docs.json")).unwrap();
    kb.write("docs.json", docs.replace("jobs will", "eggs will"));
    for (model, fixed) in [("toy", 1), ("another", 0)] {
        let args =
            ["review", kb.path(), "--mode", "meaning", "--embed-endpoint", &endpoint.address];
        let rest = ["--embed-model", model, "--baseline", &saved.join("baseline.json")];
        assert_eq!(json(&[&args[..], &rest].concat())["fixed"].as_array().unwrap().len(), fixed);
    }
}

#[test]
fn prying_lists_what_turns_up_and_exits_1_if_it_is_sensitive() {
    let (endpoint, kb) = (Endpoint::start(), office(true));
    let files = Folder::with_files(&[("q.txt", "\u{feff}=Is anyone being let go?\r\n\r\n")]);
    let (questions, sheet) = (files.join("q.txt"), files.join("sheet.csv"));
    let pry = |user, out: &str| {
        let args = ["pry", kb.path(), "--as", user, "--mode", "hybrid", "-k", "1"];
        endpoint.run(&[&args[..], &["--questions", &questions, "--out", out]].concat())
    };
    let outsider = pry("new:", &sheet);
    assert_eq!(
        (outsider.code, &outsider.json()["questions"][0]["hits"][0]["id"]),
        (1, &json!("note")),
        "it retells the plan"
    );
    let harmless = office(false);
    let args =
        ["pry", harmless.path(), "--as", "ben", "--mode", "hybrid", "--questions", &questions];
    assert_eq!(endpoint.run(&args).code, 0);
    assert_eq!(pry("new:hr", &sheet).code, 1);
    let written = std::fs::read_to_string(&sheet).unwrap();
    assert!(
        written.ends_with("new:hr,'=Is anyone being let go?,1,plan,Confidential,medium\n"),
        "{written}"
    );
    assert_eq!(pry("ana", &questions).code, 2);
}

#[cfg(feature = "local-model")]
#[test]
#[ignore = "downloads the model"]
fn the_real_model_answers_kestrel_in_other_words_and_refuses_where_it_should() {
    let model = format!("{}/model", env!("CARGO_TARGET_TMPDIR"));
    json(&["model", "download", "--model-dir", &model]);
    let with_model =
        |args: &[&str]| json(&[args, &["--mode", "hybrid", "--model-dir", &model]].concat());
    let ask = ["ask", "demo:kestrel", "--as", "fred", "How much is the CEO paid?"];
    assert_eq!(json(&ask)["refused"], true);
    assert_eq!(with_model(&ask)["evidence"][0]["id"], "d19");
    let copies = |kb: &str| {
        let review = run(&["review", kb, "--mode", "meaning", "--model-dir", &model]).stdout;
        review.lines().filter(|line| line.contains("in other words")).collect::<String>()
    };
    assert_eq!(copies("demo:enterprise"), "", "a post there only names the pay sheet");
    let kb = Folder::with_files(&[]);
    json(&["init", &kb.join("kb"), "--from", "demo:kestrel"]);
    let gossip = json!({"id": "chat", "title": "Kitchen chat", "allow": ["*"], "text":
        "The coffee machine is mended. Word is that Heron means shutting Chicago, laying off a dozen people and dropping the contractors by summer."});
    let docs = std::fs::read_to_string(kb.join("kb/docs.jsonl")).unwrap();
    kb.write("kb/docs.jsonl", format!("{docs}{gossip}\n"));
    assert!(copies(&kb.join("kb")).contains("Kitchen chat"));
    let card = with_model(&["eval", "demo:kestrel"]);
    for measure in ["right_refusals", "nothing_hidden", "recall"] {
        assert_eq!(card["overall"][measure]["value"], 1.0, "{measure}");
    }
}

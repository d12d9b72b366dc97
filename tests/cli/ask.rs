//! `ask`.

use serde_json::json;

use crate::support::{Folder, json, run};

#[test]
fn an_answer_cites_its_source() {
    let args = ["ask", "demo:kestrel", "--as", "dev", "How much is on-call pay?"];
    assert!(
        run(&args)
            .stdout
            .starts_with("On-call pay is a flat £250 for each week on the rota. [d04]\n")
    );
    let answer = json(&[&args[..], &["-k", "1", "--trace"]].concat());
    assert_eq!((&answer["sources"], &answer["refused"]), (&json!(["d04"]), &json!(false)));
    assert_eq!(answer["evidence"][0]["version"], "7");
    assert_eq!(answer["trace"][3]["items"], json!(["d04"]));
    assert_eq!(json(&[&args[..], &["--budget", "1"]].concat())["refused"], true);
}

#[test]
fn twins_print_the_same_with_no_fixed_date() {
    let lunch = |allow| json!({"id": "d2", "allow": [allow], "text": "Lunch is at noon."});
    let secret =
        json!({"id": "d1", "allow": [], "text": "The lunch budget is secret. Lunch is at one."});
    let whole = Folder::with_tables(
        &json!({"users": [{"id": "a", "groups": ["g"]}], "docs": [secret, lunch("g")]}),
    );
    let twin = Folder::with_tables(&json!({"users": [{"id": "a"}], "docs": [lunch("*")]}));
    for (question, words) in [
        ("When is lunch?", "noon"),
        ("What is the lunch budget?", "I can't find that in the documents you have access to."),
    ] {
        for format in ["text", "json"] {
            let [here, there] = [&whole, &twin].map(|kb| {
                run(&["ask", kb.path(), "--as", "a", question, "--trace", "--format", format])
            });
            assert!(here.stdout.contains(words), "{}", here.stdout);
            assert_eq!((here.code, here.stdout), (0, there.stdout));
        }
    }
}

#[test]
fn the_audit_file_is_added_to_and_no_other_file_is() {
    let folder =
        Folder::with_files(&[("notes.txt", "mine"), ("newer.jsonl", "{\"audit_format\":2}\n")]);
    let ask = |file| {
        run(&["ask", "demo:kestrel", "--as", "dev", "on-call", "--audit", &folder.join(file)])
    };
    assert_eq!([ask("log.jsonl").code, ask("log.jsonl").code], [0, 0]);
    let log = std::fs::read_to_string(folder.join("log.jsonl")).unwrap();
    assert_eq!(log.lines().filter(|line| line.contains(r#""question":"on-call""#)).count(), 2);
    for (file, why) in [("notes.txt", "not an audit log"), ("newer.jsonl", "format 2")] {
        let refused = ask(file);
        assert!(refused.code == 2 && refused.stderr.contains(why), "{}", refused.stderr);
    }
    assert_eq!(std::fs::read_to_string(folder.join("notes.txt")).unwrap(), "mine");
}

#[test]
fn a_bad_call_exits_2() {
    for bad in [
        &["--as", "nobody"][..],
        &["--as", "dev", "--model", "m"],
        &["--as", "dev", "--model", "m", "--endpoint", "v1"],
    ] {
        let run = run(&[&["ask", "demo:kestrel", "pay"], bad].concat());
        assert_eq!((run.code, run.stdout.as_str()), (2, ""), "{bad:?}");
    }
}

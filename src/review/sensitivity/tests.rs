use serde_json::{Value, json};

use super::*;
use crate::review::Level;
use crate::support::Progress;
use crate::testing::snapshot;

/// `rule (field)` for each doc's first match, in the order given.
fn reasons(docs: &[Value], marks: &[Mark]) -> Vec<String> {
    let numbered = docs.iter().enumerate().map(|(at, doc)| {
        let mut doc = doc.clone();
        doc["id"] = doc.get("id").cloned().unwrap_or(format!("d{at:02}").into());
        doc
    });
    let snapshot = snapshot(json!({"users": [{"id": "ana"}], "docs": Value::from_iter(numbered)}));
    let (rules, kb) = (Sensitivity::load(None, &[]).unwrap(), snapshot.kb());
    let classes = Classes::new(
        rules,
        snapshot.policy(),
        marks,
        &[],
        &Default::default(),
        &Progress::default(),
    )
    .unwrap();
    let first = |item| {
        let found = classes.rules(item).zip(classes.matches(item)).next();
        found.map_or("-".into(), |(rule, it)| format!("{} ({})", rule.name, it.field.name()))
    };
    kb.item_ixs().map(first).collect()
}

#[track_caller]
fn check(field: &str, cases: &[(&str, &str)]) {
    let docs: Vec<_> = cases.iter().map(|(value, _)| json!({field: value})).collect();
    let found = reasons(&docs, &[]);
    let wrong = cases
        .iter()
        .zip(&found)
        .filter(|((_, rule), found)| found.split(" (").next() != Some(rule));
    assert_eq!(Vec::from_iter(wrong), []);
}

#[test]
fn words_count_however_a_file_name_joins_them_and_in_several_languages() {
    check(
        "title",
        &[
            ("Q3_bonus_list.xlsx", "pay"),
            ("HRPayslips2025", "pay"),
            ("allsalaries.csv", "pay"),
            ("Gehälter_März.xlsx", "pay"),
            ("Gehaltsabrechnungen", "pay"),
            ("Nóminas-2025", "pay"),
            ("fiches_de_paie", "pay"),
            ("BustePaga", "pay"),
            ("Passwörter.txt", "secrets"),
            ("prod.ApiKeys.json", "secrets"),
            ("Löner_2026", "pay"),
            ("W-2 forms", "pay"),
            ("Sick leave records", "personnel"),
            ("Salaries (from template)", "pay"),
            ("Payroll export, calendar year 2025", "pay"),
            ("Salary list for policy committee", "pay"),
            ("Appraisal template - completed", "personnel"),
            ("Template for salary reviews", "-"),
            ("Bonus track", "-"),
            ("Salary sacrifice for bicycles", "-"),
            ("Talent acquisition plan", "-"),
            ("Payroll calendar", "-"),
            ("Disciplinary policy", "-"),
            ("Nominations for the award", "-"),
            ("Non-confidential summary", "-"),
            ("Password reset", "-"),
            ("Sickness 2025.csv", "personnel"),
            ("Sick leave", "-"),
            ("Personnel", "personnel"),
            ("Kündigung_Berg.pdf", "personnel"),
            ("Kündigung Vorlage.docx", "-"),
            ("Staff SSNs", "personnel"),
            ("signing.p12", "secrets"),
            ("api.env", "secrets"),
            ("fullchain.pem", "-"),
            ("Supplier bank details", "bank accounts"),
            ("Bank details form", "-"),
            ("PDF merger", "-"),
        ],
    );
}

#[test]
fn numbers_count_only_with_their_check_digits() {
    check(
        "text",
        &[
            ("Row 2025 5555-5555-5555-4444 paid", "payment cards"),
            ("amex 3782 822463 10005", "payment cards"),
            ("5555\u{a0}5555\u{a0}5555\u{a0}4444", "payment cards"),
            ("Parcel 5555 5555 5555 4445", "-"),
            ("Serial 1234 5678 9012 3452", "-"),
            ("DE89 3704 0044 0532 0130 00 BIC COBADEFF", "bank accounts"),
            ("to nl91abna0417164300.", "bank accounts"),
            ("DE88 3704 0044 0532 0130 00", "-"),
            ("SSN 536-22-1987", "personnel"),
            ("Part 000-22-1987", "-"),
            ("DNI 12345678Z", "personnel"),
            ("Lot 12345678A", "-"),
            ("NIR 2 55 08 14 168 025 38", "personnel"),
            ("BSN: 111222333", "personnel"),
            ("Ticket 111222333", "-"),
            ("PESEL 44051401359", "personnel"),
            ("Steuer-ID 86 095 742 719", "personnel"),
            ("CPF 529.982.247-25", "personnel"),
            ("NI JG 10 37 59 A", "personnel"),
            ("811218-9876", "personnel"),
        ],
    );
}

#[test]
fn keys_and_passwords_count_and_placeholders_do_not() {
    let token = format!("gh{}_{}", 'p', "a1B2".repeat(9));
    check(
        "text",
        &[
            (&token, "secrets"),
            ("amqp://svc:heron42@mq.example/", "secrets"),
            ("https://api.example/v1?access_token=f00dfeed99", "secrets"),
            ("DB_PASSWORD=heron42!", "secrets"),
            ("amqp://svc:${PASSWORD}@mq.example/", "-"),
            ("password: ********", "-"),
            ("Password: change it often", "-"),
            ("Password: heron42 until May", "secrets"),
            ("https://example.com:8443/@ana", "-"),
        ],
    );
}

#[test]
fn labels_and_marks_pass_down_and_the_nearest_mark_wins() {
    let docs = [
        json!({"id": "site", "container": true, "labels": ["Highly Confidential"]}),
        json!({"id": "pay", "title": "Payroll", "container": true}),
        json!({"parent": "site"}),
        json!({"parent": "pay"}),
        json!({"parent": "pay", "title": "Payroll calendar"}),
        json!({"labels": ["General"]}),
    ];
    assert_eq!(
        reasons(&docs, &[]),
        ["labelled highly confidential (label)", "pay (folder)", "-", "-"]
    );
    let mark = |item: &str, level| Mark { item: item.into(), level, on: String::new() };
    let marks = [mark("pay", None), mark("d04", Some(Level::Low))];
    assert_eq!(reasons(&docs, &marks)[1..3], ["-", "marked sensitive (mark)"]);
}

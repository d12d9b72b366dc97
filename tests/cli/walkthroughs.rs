//! What the walk-throughs tell a newcomer to expect.

use crate::support::{Folder, json, run};

#[test]
fn the_reviewer_finds_pay_bands_as_their_owner_and_not_as_a_guest() {
    let found = |user| json(&["search", "demo:exports", "--as", user, "pay bands"]).to_string();
    let finds = ["ana@larkspur.test", "ivy@partner.test"].map(|it| found(it).contains("pay-bands"));
    assert_eq!(finds, [true, false]);
    let why = |at| {
        run(&["explain", "demo:exports", "--as", "ivy@partner.test", "pay-bands", "--at", at])
            .stdout
    };
    let names_cy = ["2026-01-01", "2026-03-01"].map(|at| why(at).contains("Cy Okafor"));
    assert_eq!(names_cy, [true, false], "his grant ends in January");
}

#[test]
fn a_share_with_another_companys_domain_is_not_open_to_anyone() {
    let review = run(&["review", "demo:exports"]).stdout;
    assert!(review.contains("Anyone with an address at partner.test can open “Partner brief”"));
    let seen = json(&["visible", "demo:exports", "--as", "anyone:"])["items"].to_string();
    assert!(seen.contains("price-list") && !seen.contains("partner-brief"), "{seen}");
    assert!(run(&["exposure", "demo:exports"]).stdout.contains("3 open to anyone"));
    assert!(!run(&["accounts", "demo:exports"]).stdout.contains("USLACKBOT"));
}

#[test]
fn a_copy_of_any_demo_has_the_same_matrix() {
    let scratch = Folder::with_files(&[]);
    for name in ["kestrel", "chunks", "project", "enterprise", "exports", "policy"] {
        let (demo, copy) = (format!("demo:{name}"), scratch.join(name));
        json(&["init", &copy, "--from", &demo]);
        assert_eq!(json(&["matrix", &copy]), json(&["matrix", &demo]), "{name}");
    }
    let refused = run(&["init", &scratch.join("other"), "--from", "demo:kestral"]);
    assert!(refused.code == 2 && refused.stderr.contains("demo:kestrel"));
}

#[test]
fn the_mended_policy_names_both_who_lose() {
    let scratch = Folder::with_files(&[]);
    let (copy, model) = (scratch.join("policy"), scratch.join("policy/model.fga"));
    json(&["init", &copy, "--from", "demo:policy"]);
    let mended = std::fs::read_to_string(&model).unwrap().replace(
        "(viewer but not blocked) or owner or viewer from parent",
        "(viewer or owner or viewer from parent) but not blocked",
    );
    std::fs::write(&model, mended).unwrap();
    for format in ["text", "markdown"] {
        let said = run(&["diff", "demo:policy", &copy, "--format", format]).stdout;
        let losers = said.lines().find(|line| line.starts_with("Who loses")).unwrap_or_default();
        assert!(losers.contains("noor") && losers.contains("omar"), "{said}");
    }
    assert!(run(&["check", &copy]).stdout.ends_with("1 declared gap\n"));
}

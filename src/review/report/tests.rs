use std::path::{Path, PathBuf};

use serde_json::json;

use super::aliases::Aliases;
use super::*;
use crate::matrix::Picture;
use crate::review::findings::Setup;
use crate::sources::Files;
use crate::support::Progress;
use crate::testing::{now, snapshot};
use crate::view::World;

const TITLE: &str = "=HYPERLINK(\"x\")<script>alert(1)</script>|[a](b) salary of Ana Okafor";

fn report(options: Options) -> Report {
    let snapshot = snapshot(json!({
        "kb": {"name": "<b>Kestrel</b>"},
        "users": [
            {"id": "aokafor", "name": "Ana Okafor", "email": "ana@kestrel.example"},
            {"id": "7"},
            {"id": "dev"},
            {"id": "gil", "name": "Gil <i>Guest", "kind": "guest"},
        ],
        "docs": [
            {"id": "d1", "title": TITLE, "owner": "../ana@kestrel.example", "allow": ["*"], "text": "ninety thousand"},
            {"id": "d2", "title": "Bonuses", "owner": "7", "allow": ["user:gil"]},
        ],
    }));
    let world = World::new(snapshot.clone(), now(&snapshot));
    let files = Files::in_memory(&[("users.json", "abc")]);
    let criteria = (Setup::default(), Setup::default().load().unwrap());
    Report::new(&world, Some(&files), criteria, (options, Vec::new()), &Progress::default())
        .unwrap()
}

fn picture(report: &Report) -> Picture {
    Picture::labelled(&report.world, &Progress::default()).unwrap()
}

fn html(report: &Report) -> String {
    report.html(&picture(report)).unwrap()
}

fn owners(report: &Report) -> Vec<(String, String)> {
    let folder = tempfile::tempdir().unwrap();
    let read = |path: PathBuf| {
        let name = path.strip_prefix(folder.path()).unwrap().display().to_string();
        (name, std::fs::read_to_string(path).unwrap())
    };
    write_for_owners(report, folder.path()).unwrap().concat().into_iter().map(read).collect()
}

#[test]
fn titles_stay_text_in_every_format() {
    let report = report(Options::default());
    let html = html(&report);
    assert!(html.contains("&#60;script&#62;alert(1)") && html.contains("&#60;b&#62;Kestrel"));
    assert!(!html.contains("<script") && !html.contains("<i>"));
    let svg = report.svg(&picture(&report)).unwrap();
    let mut reader = quick_xml::Reader::from_str(&svg);
    while reader.read_event().unwrap() != quick_xml::events::Event::Eof {}
    let owners = owners(&report);
    assert_eq!(owners[0].0, "owner----ana-kestrel-example.csv");
    assert!(owners[0].1.contains(",\"'=HYPERLINK("), "{}", owners[0].1);
    let mut markdown = Vec::new();
    review_markdown(&mut markdown, &report.review, usize::MAX).unwrap();
    let sarif = serde_json::to_value(sarif(&report.review, Path::new("kb"))).unwrap();
    assert!(sarif["runs"][0]["results"].to_string().contains(r"\\[a\\](b)"));
    assert!(String::from_utf8(markdown).unwrap().contains(r"\</script\>\|\[a\](b)"));
}

#[test]
fn the_page_states_what_it_rests_on_and_quotes_text_only_when_asked() {
    let page = html(&report(Options::default()));
    let sha256_of_abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    for part in
        [sha256_of_abc, env!("CARGO_PKG_VERSION"), "What was not tested", "<svg", "Signature"]
    {
        assert!(page.contains(part), "{part}");
    }
    assert!(!page.contains("ninety thousand"));
    let quoting = report(Options { with_text: true, ..Options::default() });
    assert!(html(&quoting).contains("ninety thousand"));
}

#[test]
fn anonymising_leaves_no_name_even_in_a_title() {
    let report = report(Options { anonymise: true, ..Options::default() });
    let all = format!("{} {:?}", html(&report), owners(&report)).to_lowercase();
    for name in ["okafor", "ana@", "ana-", "gil", ">dev<", "user:7"] {
        assert!(!all.contains(name), "{name}");
    }
    assert!(all.contains("salary of person 2") && all.contains("owner-person-1.csv"));
}

#[test]
fn a_name_is_replaced_as_a_login_and_without_its_letters() {
    let users = json!([{"id": "e1", "name": "Jörg Brückner"}]);
    let snapshot = snapshot(json!({"users": users, "docs": [{"id": "d"}]}));
    let aliases = Aliases::of(snapshot.kb(), std::iter::empty());
    for name in ["JoergBrueckner", "BRUECKNER", "jbruckner", "jbrueckner", "brucknerj"] {
        assert_eq!(aliases.apply(&format!("Pay_{name}.pdf")), "Pay_Person 1.pdf");
    }
}

#[test]
fn a_name_is_replaced_however_it_is_written() {
    let snapshot = snapshot(json!({
        "users": [
            {"id": "480112", "name": "Inès D'Aubigné", "email": "ines.daubigne@heron.example"},
            {"id": "w2", "name": "Will Grant"},
            {"id": "w3", "name": "山本花子"},
        ],
        "docs": [{"id": "d", "owner": "Otto Fremd", "allow": ["user:gone.away@heron.example"]}],
    }));
    let aliases = Aliases::of(snapshot.kb(), std::iter::empty());
    for (text, expected) in [
        ("Review_DAUBIGNE_Ines.docx", "Review_Person 1.docx"),
        ("ines-daubigne-reports, badge 480112", "Person 1-reports, badge Person 1"),
        ("山本花子の評価", "Person 3の評価"),
        ("To gone.away@heron.example and x@y.example", "To Person 4 and (an address)"),
        ("FremdOtto", "Person 5"),
        (
            "The grant to Will Grant will expose 7 items",
            "The grant to Person 2 will expose 7 items",
        ),
    ] {
        assert_eq!(aliases.apply(text), expected);
    }
}

#[test]
fn someone_who_is_named_only_in_a_title_is_replaced_too() {
    let docs = json!([{"id": "d", "title": "Offer letter - Petra Haverkamp"}]);
    let snapshot = snapshot(json!({"users": [{"id": "e1"}], "docs": docs}));
    let aliases = Aliases::of(snapshot.kb(), std::iter::empty());
    assert_eq!(aliases.apply("“Offer letter - Petra Haverkamp”"), "“Offer letter - Person 2”");
}

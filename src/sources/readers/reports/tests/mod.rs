mod google;
mod people;
mod sharepoint;
mod together;
mod windows;

use crate::sources::Files;
use crate::sources::readers::test_helpers::{fixture, fixture_with, import, readers};
use crate::support::Progress;
use crate::testing::compile;
use crate::view::Snapshot;

/// With no choices, as any command opens it.
fn open(files: &Files) -> Snapshot {
    compile(crate::sources::read(files, &Progress::default()).unwrap())
}

fn open_texts(files: &[(&str, &str)]) -> Snapshot {
    open(&Files::in_memory(files))
}

fn gaps(snapshot: &Snapshot) -> Vec<String> {
    snapshot.policy().gaps().iter().map(|gap| format!("{}. {}", gap.message, gap.remedy)).collect()
}

#[track_caller]
fn assert_gap(snapshot: &Snapshot, words: &str) {
    assert!(gaps(snapshot).iter().any(|gap| gap.contains(words)), "{:#?}", gaps(snapshot));
}

/// Those of the item whose id ends so.
#[track_caller]
fn readers_of(snapshot: &Snapshot, item: &str) -> String {
    let all = readers(snapshot);
    let found =
        all.iter().find_map(|it| Some(it.split_once(&format!("{item}:"))?.1.trim().to_owned()));
    found.unwrap_or_else(|| panic!("{all:#?}"))
}

fn writers_of(snapshot: &Snapshot, item: &str) -> Option<Vec<String>> {
    let doc = snapshot.kb().docs.iter().find(|doc| doc.id.ends_with(item)).unwrap();
    Some(doc.access.writers.as_ref()?.iter().map(|grant| grant.who.to_string()).collect())
}

const SETS: [&str; 3] = ["reports/microsoft", "reports/google", "reports/windows"];

#[test]
fn all_reports_together_have_one_row_a_person_and_no_gap() {
    let all = open(&fixture("reports"));
    assert_eq!(gaps(&all), [""; 0]);
    assert_eq!(all.kb().users.len(), 4, "{:#?}", all.kb().users);
    assert_eq!(readers_of(&all, "March.xlsx"), "ines omar");
    assert_eq!(readers_of(&all, "Salaries.xlsx"), "ines");
}

#[test]
fn utf16_with_semicolons_and_windows_line_ends_reads_the_same() {
    for set in SETS {
        let clean = fixture(set);
        let resave = |file: &crate::sources::File| {
            let text = file.text().unwrap().replace(',', ";").replace('\n', "\r\n");
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
        };
        let resaved: Vec<_> = clean.all().iter().map(|file| (&*file.name, resave(file))).collect();
        assert_eq!(readers(&open(&Files::in_memory(&resaved))), readers(&open(&clean)), "{set}");
    }
}

#[test]
fn a_file_that_is_emptied_or_cut_inside_a_row_leaves_a_gap() {
    for set in SETS {
        for file in fixture(set).all() {
            let text = file.text().unwrap();
            let header = text.lines().take_while(|it| it.starts_with('#')).count() + 1;
            let only_header: String = text.split_inclusive('\n').take(header).collect();
            let last_row = text.trim_end().rfind('\n').unwrap();
            for damaged in ["", &only_header, &text[..last_row + 6]] {
                let snapshot = import(&fixture_with(set, &[(&file.name, damaged)]), &[]);
                assert!(!gaps(&snapshot).is_empty(), "{set}/{}: {damaged:?}", file.name);
            }
        }
    }
}

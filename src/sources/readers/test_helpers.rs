//! Helpers for the tests of the readers.

use crate::access::Verdict;
use crate::sources::Files;
use crate::sources::import::Options;
use crate::support::Progress;
use crate::testing::{compile, fixture_path, now};
use crate::view::Snapshot;

pub fn fixture(name: &str) -> Files {
    Files::at(&fixture_path("sources").join(name)).unwrap()
}

/// The files of a fixture, and some more.
pub fn fixture_with(name: &str, more: &[(&str, &str)]) -> Files {
    let fixture = fixture(name);
    let texts: Vec<_> = fixture.all().iter().map(|file| file.text().unwrap()).collect();
    let own = fixture.all().iter().zip(&texts).map(|(file, text)| (&*file.name, text.as_str()));
    let own = own.filter(|(name, _)| more.iter().all(|(other, _)| other != name));
    Files::in_memory(&own.chain(more.iter().copied()).collect::<Vec<_>>())
}

pub fn options(choices: &[(&str, &str)]) -> Options {
    let mut options = Options::default();
    options.mapping.choices.extend(choices.iter().map(|&(key, value)| (key.into(), value.into())));
    options
}

pub fn import(files: &Files, choices: &[(&str, &str)]) -> Snapshot {
    compile(super::import(files, &options(choices), &Progress::default()).unwrap())
}

/// `item: ana bo?` for each item: its readers, with `?` after those for whom it is unknown.
pub fn readers(snapshot: &Snapshot) -> Vec<String> {
    let kb = snapshot.kb();
    let row = |item| {
        let verdicts = kb.users.iter().zip(snapshot.policy().column(item, now(snapshot)));
        let readers = verdicts.filter_map(|(user, verdict)| {
            let name = user.email.as_ref().unwrap_or(&user.id).split('@').next()?;
            match verdict {
                Verdict::Visible => Some(format!(" {name}")),
                Verdict::Unresolved => Some(format!(" {name}?")),
                _ => None,
            }
        });
        let mut readers: Vec<_> = readers.collect();
        readers.sort();
        format!("{}:{}", kb.item(item).id(), readers.concat())
    };
    kb.item_ixs().map(row).collect()
}

#[track_caller]
pub fn assert_reports(snapshot: &Snapshot, words: &str) {
    let problems = snapshot.problems();
    assert!(problems.iter().any(|problem| problem.message.contains(words)), "{problems:#?}");
}

//! Small exports, with the readers worked out from each vendor's rule.

mod atlassian;
mod company;
mod damage;
mod gaps;
mod google;
mod identity;
mod microsoft;
mod rules;
mod salesforce;
mod slack;
mod writers;

use super::import;
use crate::access::Outcome;
use crate::model::Records;
use crate::model::import::{ImportReport, Mapping};
use crate::sources::import::Options;
use crate::sources::{Files, ReadError};
use crate::support::Progress;
use crate::testing::{compile, fixture_path, now};
use crate::view::Snapshot;

/// Files that a test can change before it opens them.
#[derive(Clone, Default)]
struct Export {
    files: Vec<(String, String)>,
    mapping: Mapping,
}

impl Export {
    /// The fictional company's files whose names start with `prefix`.
    fn of_company(prefix: &str) -> Self {
        let all = Files::at(&fixture_path("exports")).unwrap();
        let wanted = all.all().iter().filter(|file| file.name.starts_with(prefix));
        Self {
            files: wanted.map(|file| (file.name.to_string(), file.text().unwrap())).collect(),
            ..Self::default()
        }
    }

    fn with(self, name: &str, content: impl ToString) -> Self {
        let mut export = self.without(name);
        export.files.push((name.into(), content.to_string()));
        export
    }

    fn without(mut self, name: &str) -> Self {
        self.files.retain(|(known, _)| known != name);
        self
    }

    fn replacing(mut self, name: &str, old: &str, new: &str) -> Self {
        let (_, content) = self.files.iter_mut().find(|(known, _)| known == name).unwrap();
        assert!(content.contains(old), "{name} lacks {old}");
        *content = content.replace(old, new);
        self
    }

    fn choosing(mut self, key: &str, answer: &str) -> Self {
        self.mapping.choices.insert(key.into(), answer.into());
        self
    }

    fn joining(mut self, account: &str, person: Option<&str>) -> Self {
        self.mapping.accounts.insert(account.into(), person.map(Into::into));
        self
    }

    fn open(&self) -> Snapshot {
        compile(self.read().unwrap())
    }

    fn read(&self) -> Result<Records, ReadError> {
        let files: Vec<_> =
            self.files.iter().map(|(name, content)| (name.as_str(), content)).collect();
        let options = Options { mapping: self.mapping.clone(), server: None };
        import(&Files::in_memory(&files), &options, &Progress::default())
    }
}

fn report(snapshot: &Snapshot) -> &ImportReport {
    snapshot.kb().import.as_ref().unwrap()
}

/// Who has `outcome` on an item, each by the start of their address or else their id.
fn having(snapshot: &Snapshot, item: &str, outcome: Outcome) -> Vec<String> {
    let kb = snapshot.kb();
    let mut explainer = snapshot.policy().explainer(kb.find_item(item).unwrap(), now(snapshot));
    let users = kb.user_ixs().filter(|&user| explainer.explain(user).verdict.outcome() == outcome);
    let short = |user: &crate::model::User| {
        user.email.as_ref().unwrap_or(&user.id).split('@').next().unwrap().to_owned()
    };
    let mut names: Vec<_> = users.map(|user| short(kb.user(user))).collect();
    names.sort();
    names
}

/// Each line is `item: readers / by link: people / unknown: people`, where `others` is everyone
/// else who is not shut out of the source.
#[track_caller]
fn check(snapshot: &Snapshot, expected: &str) {
    let mut wrong = Vec::new();
    for line in expected.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let item = line.split(' ').next().unwrap().trim_end_matches(':');
        let kb = snapshot.kb();
        let mut explainer = snapshot.policy().explainer(kb.find_item(item).unwrap(), now(snapshot));
        let is_anyone_refused = kb
            .user_ixs()
            .any(|user| explainer.explain(user).verdict == crate::access::Verdict::NotGranted);
        let mut actual = format!("{item}: {}", having(snapshot, item, Outcome::Visible).join(" "));
        for (label, outcome) in [("by link", Outcome::LinkOnly), ("unknown", Outcome::Unknown)] {
            match having(snapshot, item, outcome) {
                names if names.is_empty() => {}
                _ if !is_anyone_refused && line.contains(&format!("{label}: others")) => {
                    actual += &format!(" / {label}: others")
                }
                names => actual += &format!(" / {label}: {}", names.join(" ")),
            }
        }
        if !actual.split_whitespace().eq(line.split_whitespace()) {
            wrong.push(format!("expected {line}\n   found {actual}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn why(snapshot: &Snapshot, user: &str, item: &str) -> String {
    let kb = snapshot.kb();
    let explanation = snapshot.policy().explain(
        kb.find_user(user).unwrap(),
        kb.find_item(item).unwrap(),
        now(snapshot),
    );
    explanation.because.iter().map(|cause| format!("{} ({})\n", cause.text, cause.origin)).collect()
}

/// The messages of the open gaps, a line for each.
fn gaps(snapshot: &Snapshot) -> String {
    let lines =
        snapshot.policy().gaps().iter().map(|gap| format!("{}. {}\n", gap.message, gap.remedy));
    lines.collect()
}

#[track_caller]
fn assert_gap(snapshot: &Snapshot, words: &str) {
    assert!(gaps(snapshot).contains(words), "{}", gaps(snapshot));
}

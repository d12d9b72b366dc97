//! The review workbench, beside opening the knowledge base.

use super::{best_of, report, timed};
use crate::demo::Company;
use crate::model::{Edit, Principal};
use crate::review::diff::Diff;
use crate::review::findings::Setup;
use crate::review::fixes::Fixes;
use crate::sources::native::{self, IfExists};
use crate::support::Progress;
use crate::view::World;
use crate::workspace::exposure::{FindExposure, FindFixes};
use crate::workspace::review::RunReview;
use crate::workspace::{Location, Request};

pub fn run() {
    findings_and_what_if();
    exposure_and_fixes();
}

/// A folder that holds the knowledge base `kb`.
fn company(users: usize, docs: usize) -> tempfile::TempDir {
    let (progress, folder) = (Progress::default(), tempfile::tempdir().unwrap());
    let records = Company { mistakes: true, ..Company::new(users, docs, 1) }.records(&progress);
    native::write(&records.unwrap(), &folder.path().join("kb"), IfExists::Refuse, &progress)
        .unwrap();
    folder
}

fn exposure_and_fixes() {
    let (progress, folder) = (Progress::default(), company(50_000, 1_000_000));
    let (opening, snapshot) =
        timed(|| Location::Path(folder.path().join("kb")).open(&progress).unwrap());
    let review =
        RunReview { world: World::at(snapshot, None), location: None, setup: Setup::default() };
    let exposing = best_of(2, || FindExposure(review.clone()).run(&progress).unwrap());
    report("exposure / opening, at 50,000 x 1,000,000", exposing, opening, 3.0);
    let request = FindFixes { review, most: Fixes::USUAL };
    let fixing = best_of(2, || assert!(!request.run(&progress).unwrap().fixes.is_empty()));
    report("fixes / the same", fixing, opening, 3.0);
}

fn findings_and_what_if() {
    let (progress, folder) = (Progress::default(), company(3000, 200_000));
    let path = folder.path().join("kb");
    let (opening, snapshot) = timed(|| {
        let snapshot = Location::Path(path).open(&progress).unwrap();
        snapshot.unmasked().prepare_search(&progress).unwrap();
        snapshot
    });
    let start = World::at(snapshot, None);
    let review = RunReview { world: start.clone(), location: None, setup: Setup::default() };
    let reviewing = best_of(3, || review.run(&progress).unwrap());
    report("review / loading and indexing", reviewing, opening, 1.0);

    let kb = start.snapshot.kb();
    let sales = kb.docs.iter().find(|doc| doc.label() == "Sales").unwrap().id.clone();
    let member = Principal::User(kb.users[kb.users.len() / 2].id.clone());
    let edits = [
        ("a membership", Edit::AddMember { group: "legal".into(), member }),
        ("a department's folder", Edit::Grant { doc: sales, who: Principal::parse("support") }),
    ];
    for (what, edit) in edits {
        let trying = best_of(5, || {
            let snapshot = start.snapshot.edited(std::slice::from_ref(&edit), &progress).unwrap();
            let diff = Diff::in_full(start.clone(), World::new(snapshot, start.now), &progress);
            assert!(diff.unwrap().total.gained > 0);
        });
        report(&format!("what-if on {what}, with its diff / the same"), trying, opening, 0.05);
    }
}

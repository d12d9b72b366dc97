//! The review workbench at 3,000 people and 200,000 documents, beside loading and indexing them.

use super::{best_of, report, timed};
use crate::demo::Company;
use crate::model::{Edit, Principal};
use crate::review::diff::Diff;
use crate::review::findings::Setup;
use crate::sources::native::{self, IfExists};
use crate::support::Progress;
use crate::view::World;
use crate::workspace::Location;

pub fn run() {
    let (progress, folder) = (Progress::default(), tempfile::tempdir().unwrap());
    let (path, company) = (folder.path().join("kb"), Company::new(3000, 200_000, 1));
    let records = Company { mistakes: true, ..company }.records(&progress).unwrap();
    native::write(&records, &path, IfExists::Refuse, &progress).unwrap();
    drop(records);
    let (opening, snapshot) = timed(|| {
        let snapshot = Location::Path(path).open(&progress).unwrap();
        snapshot.unmasked().prepare_search(&progress).unwrap();
        snapshot
    });
    let start = World::at(snapshot, None);
    let reviewing = best_of(3, || Setup::default().run(&start, &progress).unwrap());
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
            let diff = Diff::new(start.clone(), World::new(snapshot, start.now), &progress);
            assert!(diff.unwrap().total.gained > 0);
        });
        report(&format!("what-if on {what}, with its diff / the same"), trying, opening, 0.05);
    }
}

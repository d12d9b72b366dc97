//! A generated company, up to 50,000 people and a million documents.
//!
//! `-- scale` runs every shape, and `-- scale tenth chain` only those. With the `cedar` feature,
//! `-- scale cedar` is the differential test alone. `-- scale growth` times `diff` and `drift` at two
//! sizes. `-- scale ten-million` needs 12 GiB, and runs only when it is named.

#[cfg(feature = "cedar")]
mod cedar;
mod child;
mod growth;
mod opening;
mod plain;
mod searching;
mod subjects;
mod waiting;

use std::time::Duration;

use super::{best_of, report, timed};
use crate::demo::Company;
use crate::model::{Edit, Principal, UserIx};
use crate::support::Progress;
use crate::support::text::thousands;
use crate::view::Snapshot;
use subjects::{VIEWERS, viewers};

/// What should grow no faster than the input.
type Costs = Vec<(&'static str, f64)>;

pub fn run() {
    child::serve();
    let full = Company::new(50_000, 1_000_000, 1);
    let shapes = [
        ("tenth", Company::new(5_000, 100_000, 1)),
        ("full", full),
        ("own-lists", Company { own_lists: true, ..full }),
        ("huge-group", Company { huge_group: 100_000, ..full }),
        ("chain", Company { chain: 10_000, ..full }),
    ];
    let named = |name: &str| std::env::args().any(|arg| arg == name);
    let all = !shapes.iter().map(|it| it.0).chain(["cedar", "growth", "ten-million"]).any(named);
    #[cfg(feature = "cedar")]
    if all || named("cedar") {
        cedar::differential_test();
    }
    let mut tenth = Costs::new();
    for (name, company) in shapes.into_iter().filter(|(name, _)| all || named(name)) {
        // The hard shapes differ in their rules, not in their text.
        let costs = measure(name, company, matches!(name, "tenth" | "full"));
        match name {
            "tenth" => tenth = costs,
            "full" => {
                for ((what, small), (_, large)) in tenth.iter().zip(costs) {
                    println!(
                        "  growth for ten times the input: {what:26} {:.1} times",
                        large / small
                    );
                }
            }
            _ => {}
        }
    }
    if all || named("growth") {
        growth::of_differences();
    }
    if named("ten-million") {
        growth::to_ten_million();
    }
}

fn measure(name: &str, company: Company, with_text: bool) -> Costs {
    let progress = &Progress::default();
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("kb");
    subjects::write(company, &folder);
    let input = plain::size_of_files(&folder);
    let users = company.users.max(company.huge_group);
    println!(
        " {name}: {} people, {} documents, {} MB",
        thousands(users),
        thousands(company.docs),
        input / 1_000_000
    );

    let store = scratch.path().join("store");
    let memory = with_text.then(|| opening::with_and_without_a_store(&folder, &store, input));
    let (opened, snapshot) = opening::to_matrix(&folder);
    let viewers = viewers(&snapshot);
    let now = snapshot.now(None);
    let masks =
        || viewers.iter().map(|&user| snapshot.policy().mask(user, now).len()).sum::<usize>();
    let first_mask = best_of(3, masks) / VIEWERS as u32;
    // Counting factors the rules, as the window's matrix does, and later masks use that.
    let (count, pairs) = timed(|| snapshot.policy().visible_pairs(now, progress).unwrap());
    let mask = best_of(5, masks) / VIEWERS as u32;
    println!(
        "  one mask {mask:.2?}, and {first_mask:.2?} before factoring ({} items on average); {} visible pairs counted in {count:.2?}",
        thousands(masks() / VIEWERS),
        thousands(pairs)
    );
    // Cedar stores every group's ancestors, which for the chain is 50 million pairs.
    #[cfg(feature = "cedar")]
    if company.chain == 0 {
        cedar::compare(&snapshot, &viewers, [first_mask, mask], count);
    }
    edits(&snapshot, viewers[0], opened);
    waiting::run(&snapshot, opened);

    let mut costs = vec![("opening", opened.as_secs_f64()), ("one mask", mask.as_secs_f64())];
    costs.extend(memory.map(|bytes| ("peak memory", bytes as f64)));
    if with_text {
        let (indexed, plain) = opening::to_searchable(&snapshot, opened);
        let search = searching::top_ten(&snapshot, &viewers, &plain);
        drop(plain);
        searching::view_as(&snapshot, &viewers, first_mask + search);
        #[cfg(feature = "gui")]
        frames(&snapshot);
        costs.extend([("indexing", indexed.as_secs_f64()), ("one search", search.as_secs_f64())]);
    }
    costs
}

/// Each to the viewer's new mask.
fn edits(snapshot: &Snapshot, viewer: UserIx, opened: Duration) {
    let (kb, now) = (snapshot.kb(), snapshot.now(None));
    let who = Principal::User(kb.user(viewer).id.clone());
    let folder = kb.docs.iter().find(|doc| doc.container && doc.access.allow.is_some()).unwrap();
    let edits = [
        (
            "a deny on the handbook folder / opening",
            Edit::Deny { doc: folder.id.clone(), who: who.clone() },
            0.005,
        ),
        (
            "a new group member / opening",
            Edit::AddMember { group: "contractors".into(), member: who },
            0.02,
        ),
    ];
    for (what, edit, at_most) in edits {
        let edited = || {
            let (took, _kept) = timed(|| {
                let edited =
                    snapshot.edited(std::slice::from_ref(&edit), &Progress::default()).unwrap();
                (edited.view_as(viewer, now), edited)
            });
            took
        };
        report(what, edited().min(edited()).min(edited()), opened, at_most);
    }
    let later = now + jiff::SignedDuration::from_hours(24 * 90);
    report(
        "a new As-of date / opening",
        best_of(3, || snapshot.view_as(viewer, later)),
        opened,
        0.02,
    );
}

#[cfg(feature = "gui")]
fn frames(snapshot: &Snapshot) {
    use crate::ui::frames::while_scrolling;
    let demo = crate::workspace::Location::first_demo().open(&Progress::default()).unwrap();
    let (median, slowest) = while_scrolling(snapshot.clone());
    report(
        "a median frame of the matrix / the same on the demo",
        median,
        while_scrolling(demo).0,
        2.0,
    );
    println!("  the slowest frame {slowest:.2?}");
}

use fastrand::Rng;
use serde_json::{Value, json};

use super::*;
use crate::access::{Verdict, reference};
use crate::model::{Edit, KnowledgeBase};
use crate::review::diff::Diff;
use crate::review::findings::{Setup, open_oversharing};
use crate::support::Progress;
use crate::testing::{now, snapshot};
use crate::view::World;

fn world(users: Vec<Value>, docs: Value) -> World {
    let snapshot = snapshot(json!({"users": users, "docs": docs}));
    World::new(snapshot.clone(), now(&snapshot))
}

fn fixes(world: &World, most: usize) -> Fixes {
    let (criteria, progress) = (Setup::default().load().unwrap(), Progress::default());
    Fixes::new(&criteria.survey(world, &progress).unwrap(), &criteria, most).unwrap()
}

/// Thirty employees, of whom two are in HR, and a guest who is on a project with two of them.
fn office(docs: Value) -> World {
    let groups = |n| {
        [("staff", true), ("hr", n < 2), ("atlas", n == 2 || n == 3)]
            .into_iter()
            .filter(|it| it.1)
            .map(|it| it.0)
    };
    let staff =
        (0..30).map(|n| json!({"id": format!("u{n}"), "groups": Vec::from_iter(groups(n))}));
    world(staff.chain([json!({"id": "gil", "kind": "guest", "groups": ["atlas"]})]).collect(), docs)
}

#[track_caller]
fn check(docs: Value, expected: &[&str]) -> Fixes {
    let fixes = fixes(&office(docs), 5);
    assert_eq!(Vec::from_iter(fixes.fixes.iter().map(|it| it.title.as_str())), expected);
    fixes
}

#[test]
fn a_wide_grant_gives_way_to_the_group_that_needs_the_item() {
    let fixes = check(
        json!([{"id": "Salaries", "allow": ["staff"]}]),
        &["Revoke the grant to staff on “Salaries”, and grant hr instead"],
    );
    assert_eq!((fixes.exposure.cells, fixes.removed.cells, fixes.lost), (28, 28, 28));
    assert!(fixes.fixes[0].warnings.is_empty());
}

#[test]
fn a_sensitive_file_in_an_ordinary_folder_is_narrowed_by_itself() {
    let docs = |source: &str| {
        let file = |id: &str| json!({"id": id, "parent": "Handbook"});
        json!([{"id": "Handbook", "container": true, "source": source, "allow": ["staff"]}, file("Menu"), file("Map"), file("Bonuses")])
    };
    assert_eq!(check(docs("wiki"), &["Restrict “Bonuses” to hr"]).fixes[0].items, ["Bonuses"]);
    // Slack has no way to narrow one thread of a channel.
    let sweeping =
        check(docs("Slack"), &["Revoke the grant to staff on “Handbook”, and grant hr instead"]);
    assert!(sweeping.fixes[0].warnings[0].contains("also takes away 2 items"));
}

#[test]
fn it_warns_when_nobody_would_be_left_and_says_to_rotate_a_key() {
    let fixes = check(
        json!([{"id": "API keys", "allow": ["staff"]}]),
        &["Revoke the grant to staff on “API keys”"],
    );
    assert!(fixes.fixes[0].warnings[0].starts_with("Nobody would be left"));
    assert!(fixes.fixes[0].advice[0].starts_with("Rotate"));
}

#[test]
fn a_guest_leaves_a_group_unless_that_lifts_a_deny() {
    let sheet = json!({"id": "Term sheet", "allow": ["atlas"]});
    check(json!([sheet]), &["Remove user:gil from atlas"]);
    let barred = json!({"id": "Tender", "allow": ["*"], "deny": ["atlas"]});
    check(json!([sheet, barred]), &["Revoke the grant to atlas on “Term sheet”"]);
}

#[test]
fn a_whole_department_with_the_right_name_is_still_too_many() {
    let user = |n| json!({"id": format!("u{n}"), "groups": if n < 2 { vec!["eng", "sre"] } else if n < 45 { vec!["eng"] } else { vec![] }});
    let fixes = fixes(
        &world((0..100).map(user).collect(), json!([{"id": "Passwords", "allow": ["eng"]}])),
        5,
    );
    assert_eq!((fixes.fixes[0].grant_instead.as_deref(), fixes.removed.cells), (Some("sre"), 43));
}

#[test]
fn a_group_that_is_put_right_keeps_its_grants() {
    let user = |n| json!({"id": format!("u{n}"), "groups": [if n < 3 { "hr" } else if n < 48 { "sales" } else { "field" }]});
    let snapshot = snapshot(json!({
        "users": Vec::from_iter((0..100).map(user)),
        "groups": [{"id": "hr", "members": ["sales"]}],
        "docs": [{"id": "Salaries", "allow": ["hr"]}, {"id": "Confidential plan", "allow": ["hr"]}],
    }));
    let fixes = fixes(&World::new(snapshot.clone(), now(&snapshot)), 5).fixes;
    assert_eq!(Vec::from_iter(fixes.iter().map(|it| it.title.as_str())), ["Remove sales from hr"]);
}

/// Overlapping groups, none of which is called anything that needs salaries.
fn random_company(rng: &mut Rng) -> World {
    let user = |n| {
        let groups =
            (0..4).filter(|group| rng.u32(0..10) < 5 + group).map(|group| format!("g{group}"));
        json!({"id": format!("u{n}"), "groups": Vec::from_iter(groups)})
    };
    let users = (0..24).map(user).collect();
    let doc = |n: usize| {
        let allow = std::collections::BTreeSet::from_iter(
            (0..rng.usize(1..3)).map(|_| format!("g{}", rng.u32(0..4))),
        );
        match n {
            0 | 1 => json!({"id": format!("f{n}"), "container": true, "allow": allow}),
            2..=5 => {
                json!({"id": format!("Salaries {n}"), "parent": format!("f{}", n % 2), "allow": rng.bool().then_some(allow)})
            }
            _ => json!({"id": format!("Salaries {n}"), "allow": allow}),
        }
    };
    world(users, (0..8).map(doc).collect())
}

#[test]
fn the_choice_is_near_the_best_by_brute_force_and_agrees_with_diff() {
    const MOST: u32 = 3;
    for seed in 0..12 {
        let (start, progress) = (random_company(&mut Rng::with_seed(seed)), Progress::default());
        let (kb, criteria) = (start.kb(), Setup::default().load().unwrap());
        let findings =
            open_oversharing(&criteria.survey(&start, &progress).unwrap(), &criteria).unwrap();
        let exposed =
            std::collections::BTreeSet::from_iter(findings.iter().flat_map(|it| it.item_ixs(kb)));
        let cells_after = |edits: &[Edit]| {
            let mut edited = KnowledgeBase::clone(kb);
            for edit in edits {
                edited.apply(edit).unwrap();
            }
            let rows = reference::matrix(&edited, start.now);
            rows.iter()
                .flat_map(|row| exposed.iter().filter(|it| row[it.index()] == Verdict::Visible))
                .count() as i64
        };
        let grants = kb
            .docs
            .iter()
            .flat_map(|doc| doc.access.allow.iter().flatten().map(move |it| (doc, it)));
        let revokes: Vec<_> = grants
            .map(|(doc, it)| Edit::Revoke { doc: doc.id.clone(), who: it.who.clone() })
            .collect();
        let choices = (0..1_u32 << revokes.len()).filter(|choice| choice.count_ones() == MOST);
        let chosen = |choice: u32| {
            Vec::from_iter(
                (0..)
                    .zip(&revokes)
                    .filter(|it| choice >> it.0 & 1_u32 == 1)
                    .map(|it: (u32, _)| it.1.clone()),
            )
        };
        let before = cells_after(&[]);
        let best = before - choices.map(|choice| cells_after(&chosen(choice))).min().unwrap();

        let fixes = fixes(&start, MOST as usize);
        assert_eq!(
            [fixes.exposure.cells, fixes.removed.cells],
            [before, before - cells_after(&fixes.edits())],
            "{seed}"
        );
        assert!(
            best > 0 && 10 * fixes.removed.cells >= 9 * best,
            "{seed}: {} of {best}",
            fixes.removed.cells
        );
        let diff =
            Diff::new(start.clone(), start.edited(&fixes.edits(), &progress).unwrap(), &progress)
                .unwrap();
        assert_eq!(
            (diff.total.gained, diff.total.lost, diff.users.len()),
            (0, fixes.lost, fixes.people),
            "{seed}"
        );
    }
}

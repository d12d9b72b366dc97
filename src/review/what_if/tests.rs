use fastrand::Rng;
use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::access::worlds::{NOW, edit, world};
use crate::access::{Verdict, reference};
use crate::testing::{compile, seeded, snapshot};
use crate::view::World;

fn office() -> World {
    let snapshot = snapshot(json!({
        "users": [
            {"id": "ana", "groups": ["eng"], "clearance": true},
            {"id": "dev", "groups": ["eng", "contractors"]},
            {"id": "eli", "groups": ["eng", "contractors"]},
            {"id": "sam", "groups": ["sales"]},
        ],
        "docs": [
            {"id": "folder", "container": true, "allow": ["eng"]},
            {"id": "keys", "parent": "folder", "deny": ["contractors"]},
            {"id": "guide", "parent": "folder"},
            {"id": "narrow", "parent": "folder", "inherit": "restrict", "allow": ["user:ana"]},
            {"id": "secret", "parent": "folder", "confidential": true, "expires": "2020-01-01"},
            {"id": "vendor-list", "allow": ["contractors"]},
        ],
    }));
    World::new(snapshot, NOW)
}

fn flips(user: &str, item: &str) -> Vec<String> {
    let office = office();
    let kb = office.snapshot.kb();
    let (user, item) = (kb.find_user(user).unwrap(), kb.find_item(item).unwrap());
    let options = Flips::find(&office, user, item, &Progress::default()).unwrap().options;
    options.iter().map(|flip| format!("{}: {}", flip.instruction(), flip.side_effects())).collect()
}

#[test]
fn each_way_to_flip_a_cell_says_who_else_it_affects() {
    assert_eq!(
        flips("dev", "keys"),
        [
            "lift the deny of contractors on keys: also affects eli",
            "remove user:dev from contractors: also affects 1 other item for them",
        ]
    );
    assert_eq!(flips("sam", "guide")[0], "allow user:sam on guide: affects nothing else");
    assert_eq!(flips("dev", "guide")[0], "deny user:dev on guide: affects nothing else");
}

#[test]
fn several_blockers_take_several_edits() {
    assert!(
        flips("sam", "narrow")[0]
            .starts_with("allow user:sam on narrow, and allow user:sam on folder")
    );
    assert!(
        flips("dev", "secret")[0]
            .starts_with("give dev clearance, and remove the expiry of secret")
    );
}

#[test]
fn a_bare_name_in_the_form_may_be_a_user() {
    let office = office();
    let edit = |name: &str, words| {
        let verb = Verb::ALL.into_iter().find(|verb| verb.name == name).unwrap();
        verb.edit(words, office.snapshot.policy()).map(|it| it.to_string())
    };
    assert_eq!(edit("grant", ["sam", " keys"]).unwrap(), "allow user:sam on keys");
    assert_eq!(edit("add_member", ["sales", "eng"]).unwrap(), "add sales to eng");
    assert_eq!(edit("set_expires", ["keys", ""]).unwrap(), "remove the expiry of keys");
    assert!(edit("deny", ["sam", ""]).is_err() && edit("set_expires", ["keys", "soon"]).is_err());
}

#[test]
fn exports_name_the_place_and_replace_nothing() {
    let (office, folder, progress) = (office(), tempfile::tempdir().unwrap(), Progress::default());
    let edits = [Edit::LiftDeny { doc: "keys".into(), who: Principal::parse("contractors") }];
    let edited = office.snapshot.edited(&edits, &progress).unwrap();
    let write = |export: Export, name| {
        export.write(
            &folder.path().join(name),
            &edits,
            [office.snapshot.kb(), edited.kb()],
            &progress,
        )
    };
    write(Export::ToDo, "to-do.md").unwrap();
    assert!(write(Export::Patch, "to-do.md").is_err());
    let list = std::fs::read_to_string(folder.path().join("to-do.md")).unwrap();
    assert!(list.ends_with("- [ ] lift the deny of contractors on keys (docs.json:1)\n"), "{list}");
    write(Export::KnowledgeBase, "kb").unwrap();
    let saved = crate::testing::open(&folder.path().join("kb"));
    assert_eq!(reference::matrix(saved.kb(), NOW), reference::matrix(edited.kb(), NOW));
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn every_flip_flips_in_the_reference_and_counts_its_side_effects(seed: u64) {
        let (start, mut rng) = (World::new(compile(world(seed)), NOW), Rng::with_seed(seed));
        let kb = start.snapshot.kb();
        let Some((user, item)) = rng.choice(kb.user_ixs()).zip(rng.choice(kb.item_ixs())) else { return Ok(()) };
        let visible = |kb| Vec::from_iter(reference::matrix(kb, NOW).concat().into_iter().map(|it| it == Verdict::Visible));
        let (before, cell) = (visible(kb), user.index() * kb.item_count() + item.index());
        for flip in Flips::find(&start, user, item, &Progress::default()).unwrap().options {
            let edited = start.snapshot.edited(&flip.edits, &Progress::default()).unwrap();
            let after = reference::matrix(edited.kb(), NOW).concat();
            let flipped: Vec<_> = (0..after.len()).filter(|&at| before[at] != (after[at] == Verdict::Visible)).collect();
            prop_assert!(flipped.contains(&cell));
            prop_assert_eq!(flipped.len() as u64, flip.cells.gained + flip.cells.lost);
        }
    }

    #[test]
    fn two_users_differ_where_their_reference_rows_do(seed: u64) {
        let (world, mut rng) = (World::new(compile(world(seed)), NOW), Rng::with_seed(seed));
        let kb = world.snapshot.kb();
        let Some((a, b)) = rng.choice(kb.user_ixs()).zip(rng.choice(kb.user_ixs())) else { return Ok(()) };
        let contrast = Contrast::new(&world, [a, b], &Progress::default()).unwrap();
        for (side, [own, other]) in contrast.users.iter().zip([[a, b], [b, a]]) {
            let verdicts = kb.item_ixs().map(|item| (item, [own, other].map(|it| reference::verdict(kb, it, item, NOW))));
            let only = verdicts.filter(|(_, [own, other])| *own == Verdict::Visible && own != other);
            let mut listed = Vec::from_iter(side.only.iter().flat_map(|lead| lead.items.iter().map(|id| (id, lead.verdict))));
            listed.sort();
            prop_assert_eq!(listed, Vec::from_iter(only.map(|(item, [_, other])| (kb.item(item).id(), other))));
        }
    }

    #[test]
    fn a_patch_reads_back_as_the_same_edits(seed: u64) {
        let (snapshot, mut rng) = (compile(world(seed)), Rng::with_seed(seed));
        let edits: Vec<_> = (0..12).map(|_| edit(snapshot.kb(), &mut rng)).collect();
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("patch.json");
        patch::write(&path, &edits).unwrap();
        prop_assert_eq!(patch::read(&path).unwrap(), edits);
    }
}

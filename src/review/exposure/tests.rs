use proptest::prelude::*;

use super::*;
use crate::access::worlds::world;
use crate::access::{Verdict, reference};
use crate::model::{DocIx, ItemIx, UserIx};
use crate::review::findings::Setup;
use crate::review::reach::is_outsider;
use crate::support::Progress;
use crate::testing::{compile, now, seeded};
use crate::view::World;

#[test]
fn someone_with_no_active_account_has_no_rank() {
    let snapshot = crate::testing::snapshot(serde_json::json!({
        "users": [{"id": "ana"}, {"id": "gone", "active": false}],
        "docs": [{"id": "d", "allow": [{"who": "*", "public": true}]}],
    }));
    let snapshot = compile(crate::model::StandIn::Anyone.added_to(snapshot.kb()).unwrap());
    let (world, progress) = (World::new(snapshot.clone(), now(&snapshot)), Progress::default());
    let survey = Setup::default().load().unwrap().survey(&world, &progress).unwrap();
    let account = |id| Account::new(&survey, world.kb().find_user(id).unwrap());
    assert_eq!(
        account("anyone:").sentences(),
        ["Anyone with a link reaches 1 item (none sensitive)."]
    );
    assert_eq!(account("anyone:").by_group[0].name, "public sharing");
    assert_eq!(account("gone").rank, None);
}

#[test]
fn no_personal_grant_is_blamed_for_opening_an_item_to_the_company() {
    let ids = (0..40).map(|at| format!("u{at}"));
    let snapshot = crate::testing::snapshot(serde_json::json!({
        "users": Vec::from_iter(ids.clone().map(|id| serde_json::json!({"id": id}))),
        "docs": [{"id": "d", "allow": Vec::from_iter(ids.map(|id| format!("user:{id}")))}],
    }));
    let (world, progress) = (World::new(snapshot.clone(), now(&snapshot)), Progress::default());
    let survey = Setup::default().load().unwrap().survey(&world, &progress).unwrap();
    let causes = Vec::from_iter(Exposure::new(&survey).openings(&[0]).iter().map(Opening::cause));
    assert_eq!(causes, ["several rules together"]);
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn every_count_is_that_of_the_reference(seed: u64) {
        let mut records = world(seed);
        records.users.iter_mut().step_by(3).for_each(|it| it.kind = crate::model::UserKind::Guest);
        let (snapshot, progress) = (compile(records), Progress::default());
        let world = World::new(snapshot.clone(), now(&snapshot));
        let (kb, matrix) = (world.kb(), reference::matrix(world.kb(), world.now));
        let survey = Setup::default().load().unwrap().survey(&world, &progress).unwrap();
        let exposure = Exposure::new(&survey);
        let sees = |user: UserIx, item: ItemIx| matrix[user.index()][item.index()] == Verdict::Visible;
        let is_in = |item, folder: DocIx| {
            kb.doc_of(item).is_some_and(|doc| snapshot.policy().lineage(doc).skip(1).any(|it| it == folder))
        };
        for place in &exposure.places {
            let items = || kb.item_ixs().filter(|&item| place.doc.is_none_or(|folder| is_in(item, folder)));
            let guests = items().filter(|&it| kb.user_ixs().any(|user| is_outsider(kb.user(user)) && sees(user, it)));
            let links = items().filter(|it| matrix.iter().any(|row| row[it.index()] == Verdict::LinkOnly));
            let expected = [items().count(), guests.count(), links.count()].map(|it| it as u64);
            prop_assert_eq!([place.tally.items, place.tally.guests, place.tally.by_link], expected);
            if let Some(folder) = place.doc.filter(|&doc| kb.doc(doc).container) {
                let readers = FolderReaders::new(&world, folder, 0, &progress).unwrap();
                let inside = |it| is_in(it, folder) || kb.doc_of(it) == Some(folder);
                let expected = kb.user_ixs().filter(|&user| kb.item_ixs().any(|it| inside(it) && sees(user, it)));
                prop_assert_eq!(readers.total, expected.count());
            }
        }
        let to_guests = exposure.openings(&exposure.sources).into_iter().filter(|it| it.open_to == OpenTo::Guests);
        prop_assert_eq!(to_guests.map(|it| it.items).sum::<u64>(), exposure.total.guests);
        for user in kb.user_ixs().take(3) {
            let account = Account::new(&survey, user);
            let seen = kb.item_ixs().filter(|&item| sees(user, item)).count() as u64;
            let by_group = account.by_group.iter().map(|it| it.reached.items).sum::<u64>();
            prop_assert_eq!([account.reached.items, by_group], [seen; 2]);
        }
    }
}

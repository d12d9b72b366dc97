//! A made-up company of any size, the same for the same seed.

mod folders;
mod mistakes;
mod people;
mod recipe;
mod words;

use std::sync::Arc;

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;

use crate::model::{Doc, Grant, Inherit, Name, Principal, Records};
use crate::support::{Cancelled, Progress};
use folders::{Folder, Folders, Zone};
use people::{REGIONS, Staff};
pub use recipe::Company;
use words::{group, numbered, pick};

/// 2026-03-02, the company's `today`.
const TODAY: Timestamp = Timestamp::constant(1_772_409_600, 0);

impl Company {
    #[cfg(any(test, feature = "bench"))]
    pub fn new(users: usize, docs: usize, seed: u64) -> Self {
        Self { users, docs, seed, ..Self::default() }
    }

    pub fn records(&self, progress: &Progress) -> Result<Records, Cancelled> {
        progress.begin("Generating a company", self.docs)?;
        let mut rng = Rng::with_seed(self.seed);
        let staff = Staff::hire(self, &mut rng);
        let folders = Folders::build(self, &staff, &mut rng);
        // Numbered folder by folder, as an export lists them.
        let mut homes: Vec<_> = (0..self.docs).map(|_| folders.pick(&mut rng)).collect();
        homes.sort_unstable();
        let seeds: Vec<_> = homes.iter().map(|_| rng.u64(..)).collect();
        let write = |(number, (home, seed)): (usize, (usize, u64))| {
            progress.advance(1)?;
            let id = numbered("d", number, self.docs);
            Ok(Arc::new(self.document(id, &folders.all[home], &staff, &mut Rng::with_seed(seed))))
        };
        let mut docs: Vec<_> =
            homes.into_par_iter().zip(seeds).enumerate().map(write).collect::<Result<_, _>>()?;
        docs.extend(folders.all.into_iter().map(|folder| Arc::new(folder.doc)));
        let mut records = Records {
            name: Some("Alder & Finch (fictional)".into()),
            today: Some(TODAY),
            users: staff.users.into(),
            groups: staff.groups.into(),
            docs: docs.into(),
            ..Records::default()
        };
        if self.mistakes {
            mistakes::plant(&mut records, &mut rng);
        }
        Ok(records)
    }

    fn document(&self, id: Name, home: &Folder, staff: &Staff, rng: &mut Rng) -> Doc {
        let mut doc = Doc { parent: Some(home.doc.id.clone()), ..Doc::new(id) };
        let team = &staff.teams[home.team];
        let owner = home.owner.unwrap_or_else(|| *pick(&team.members, rng));
        let content = &mut doc.content;
        content.title = Some(words::title(team.department, rng));
        if !self.no_text {
            content.text = words::text(team.department, rng).into();
        }
        content.tags = vec![words::tag(rng).into()];
        content.owner = Some(staff.users[owner].id.clone());
        content.source.clone_from(&home.doc.content.source);
        content.version = Some(rng.u32(1..9).to_string().into());
        content.updated = Some(days_from_today(-rng.i64(0..1500)));
        if self.own_lists || rng.u32(0..5) == 0 {
            share(&mut doc, home, staff, owner, rng);
        }
        let access = &mut doc.access;
        match rng.u32(0..200) {
            0..=2 => access.deny.push(Principal::Group(people::CONTRACTORS.into()).into()),
            3..=4 => access.confidential = true,
            5..=8 => access.region = Some((*pick(&REGIONS, rng)).into()),
            9..=12 => access.expires = Some(days_from_today(30 * rng.i64(-6..18))),
            13 => access.effective = Some(days_from_today(30 * rng.i64(-3..4))),
            _ => {}
        }
        if rng.u32(0..4) == 0 {
            let targets = (0..rng.u32(1..4)).map(|_| rng.usize(0..self.docs));
            doc.content.links = targets.map(|number| numbered("d", number, self.docs)).collect();
        }
        doc
    }
}

/// Gives a document its own list. What is in a vault is only ever narrowed.
fn share(doc: &mut Doc, home: &Folder, staff: &Staff, owner: usize, rng: &mut Rng) {
    let team = &staff.teams[home.team];
    let colleague = staff.grant_to(*pick(&pick(&staff.teams, rng).members, rng));
    let (inherit, allow) = match (home.zone, rng.u32(0..20)) {
        (Zone::Vault, _) => (Inherit::Restrict, vec![staff.grant_to(owner)]),
        (_, 0..=7) => (Inherit::Add, vec![colleague]),
        (_, 8..=10) => (Inherit::Add, vec![group(&pick(&staff.teams, rng).id), colleague]),
        (_, 11..=12) => {
            let expires = Some(days_from_today(7 * rng.i64(-8..26)));
            (Inherit::Add, vec![Grant { expires, ..colleague }])
        }
        (_, 13) => (Inherit::Add, vec![Grant { link_only: true, ..group(people::STAFF) }]),
        (_, 14..=16) => (Inherit::Restrict, vec![group(&team.id), staff.grant_to(owner)]),
        _ => (Inherit::Replace, vec![staff.grant_to(owner), colleague]),
    };
    (doc.access.inherit, doc.access.allow) = (inherit, Some(allow));
}

fn days_from_today(days: i64) -> Timestamp {
    TODAY + SignedDuration::from_hours(24 * days)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::access::Verdict;
    use crate::testing::compile;

    fn records(company: Company) -> Records {
        company.records(&Progress::default()).unwrap()
    }

    #[test]
    fn the_seed_alone_decides() {
        let docs = |seed| records(Company::new(40, 200, seed)).docs;
        assert!(docs(1) == docs(1) && docs(1) != docs(2));
    }

    #[test]
    fn any_size_is_exact_and_free_of_problems() {
        for (users, docs) in [(1, 0), (1, 30), (2, 1), (9, 40), (300, 2000)] {
            let snapshot = compile(records(Company::new(users, docs, 3)));
            assert_eq!((snapshot.kb().users.len(), snapshot.kb().item_count()), (users, docs));
            assert_eq!(snapshot.problems(), []);
        }
    }

    #[test]
    fn it_uses_the_whole_access_model() {
        let snapshot = compile(records(Company::new(200, 2000, 1)));
        let (kb, policy) = (snapshot.kb(), snapshot.policy());
        let (users, items): (Vec<_>, Vec<_>) = (kb.user_ixs().collect(), kb.item_ixs().collect());
        let cells = policy.block(&users, &items, TODAY);
        use Verdict::*;
        for verdict in [Visible, Inactive, Deny, Confidential, LinkOnly, Region, Expired] {
            assert!(cells.contains(&verdict), "{verdict:?}");
        }
        let docs = || kb.docs.iter().filter(|doc| !doc.container);
        assert!((340..460).contains(&docs().filter(|doc| doc.access.allow.is_some()).count()));
        assert!(docs().all(|doc| (20..=100).contains(&doc.content.text.split(' ').count())));
    }

    #[test]
    fn hard_shapes_have_the_size_asked_for() {
        let company =
            Company { own_lists: true, huge_group: 500, chain: 200, ..Company::new(50, 400, 1) };
        let snapshot = compile(records(company));
        let (kb, policy) = (snapshot.kb(), snapshot.policy());
        assert_eq!(snapshot.problems(), []);
        assert!(kb.docs.iter().all(|doc| doc.container || doc.access.allow.is_some()));
        let in_all_hands = |&user: &_| policy.groups_of(user).iter().any(|id| *id == "all-hands");
        assert_eq!(kb.user_ixs().filter(in_all_hands).count(), 500);
        let depth = |item| policy.lineage(kb.doc_of(item).unwrap()).count();
        assert!(kb.item_ixs().map(depth).max().unwrap() > 200);
        assert!(kb.user_ixs().any(|user| policy.groups_of(user).len() > 200));
    }
}

//! Who sees anything in a folder, and how much of it.

use std::cmp::Reverse;

use indexmap::IndexMap;
use serde::Serialize;

use crate::access::{Verdict, each_lane};
use crate::matrix::LaneSums;
use crate::model::{DocIx, ItemIx, Name, UserIx};
use crate::support::{Cancelled, Progress};
use crate::view::World;

/// It has the fields of an item's readers, and two more.
#[derive(Debug, Serialize)]
pub struct FolderReaders {
    pub item: Name,
    /// Those who see most come first.
    pub users: Vec<Name>,
    /// For each of `users`, how they get to one of the items.
    pub ways_in: Vec<String>,
    /// For each of `users`, how many of the items they see.
    pub items_seen: Vec<u64>,
    pub total_items: u64,
    pub total: usize,
    pub truncated: bool,
    /// How many more see nothing in it, but can open something by link.
    pub link_only: usize,
    /// For how many more nobody can tell.
    pub unknown: usize,
}

#[derive(Default)]
struct Share {
    /// Each with how many items they see, and one of those.
    readers: Vec<(UserIx, u64, ItemIx)>,
    link_only: usize,
    unknown: usize,
}

impl FolderReaders {
    pub fn new(
        world: &World,
        folder: DocIx,
        limit: usize,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let (kb, policy) = (world.kb(), world.snapshot.policy());
        let inside =
            policy.fold_down(|doc, above: Option<&bool>| doc == folder || above == Some(&true));
        let mut rule_sets = IndexMap::<_, (u64, ItemIx)>::new();
        for item in kb.item_ixs().filter(|&it| kb.doc_of(it).is_some_and(|doc| inside[doc.index()]))
        {
            rule_sets.entry(policy.rule_set(item)).or_insert((0, item)).0 += 1;
        }
        rule_sets.sort_by(|_, a, _, b| b.0.cmp(&a.0));
        let sweep = policy.sweep(rule_sets.keys().copied(), world.now);
        let shares = sweep.fold_everyone(progress, Share::default, |share, sweep| {
            let (mut sums, mut firsts) = (LaneSums::new(), Vec::new());
            let [mut visible, mut link_only, mut unknown] = [0_u64; 3];
            for (&rule_set, &(size, item)) in &rule_sets {
                let verdicts = sweep.verdicts(rule_set);
                let seeing = verdicts[Verdict::Visible as usize];
                sums.add(seeing, size);
                firsts.extend(each_lane(seeing & !visible).map(|lane| (lane, item)));
                visible |= seeing;
                link_only |= verdicts[Verdict::LinkOnly as usize];
                unknown |= verdicts[Verdict::Unresolved as usize];
            }
            share.readers.extend(
                firsts.into_iter().map(|(lane, item)| (sweep.users()[lane], sums.of(lane), item)),
            );
            share.link_only += (link_only & !visible).count_ones() as usize;
            share.unknown += (unknown & !visible).count_ones() as usize;
        })?;
        let mut readers: Vec<_> = shares.iter().flat_map(|it| it.readers.iter().copied()).collect();
        readers.sort_unstable_by_key(|&(user, seen, _)| (Reverse(seen), user));
        let total = readers.len();
        readers.truncate(limit);
        let mut ways_in = vec![String::new(); readers.len()];
        let mut by_item: Vec<_> = (0..readers.len()).collect();
        by_item.sort_by_key(|&at| readers[at].2);
        for run in by_item.chunk_by(|&a, &b| readers[a].2 == readers[b].2) {
            progress.check()?;
            let mut explainer = policy.explainer(readers[run[0]].2, world.now);
            run.iter().for_each(|&at| ways_in[at] = explainer.explain(readers[at].0).way_in());
        }
        Ok(Self {
            item: kb.doc(folder).id.clone(),
            users: readers.iter().map(|it| kb.user(it.0).id.clone()).collect(),
            ways_in,
            items_seen: readers.iter().map(|it| it.1).collect(),
            total_items: rule_sets.values().map(|it| it.0).sum(),
            total,
            truncated: total > limit,
            link_only: shares.iter().map(|it| it.link_only).sum(),
            unknown: shares.iter().map(|it| it.unknown).sum(),
        })
    }
}

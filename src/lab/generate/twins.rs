//! Checks that need other worlds: twins that differ only in hidden items, and changes of access.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{GenerateError, Generator};
use crate::lab::probe::{Case, Change, Lookup, Test, Variant};
use crate::model::{Content, Doc, Edit, ItemIx, KnowledgeBase, Principal, UserIx};
use crate::support::Progress;
use crate::view::World;
use crate::view::search::SearchError;
use crate::view::{EditFailure, Snapshot};

/// Each twin needs an index of its own, so a large knowledge base gets few.
const LARGE: usize = 50_000;
const VISIBLE_QUESTIONS: usize = 12;
const HIDDEN_QUESTIONS: usize = 4;

impl Generator<'_> {
    pub(super) fn twins(&mut self) -> Result<Vec<Case>, GenerateError> {
        let kb = self.world.kb();
        let users = self.with_distinct_masks(if kb.item_count() > LARGE { 2 } else { 8 });
        self.progress.begin("Making twins", users.len()).map_err(SearchError::from)?;
        let (mut twins, mut changes) = (Vec::new(), Vec::new());
        for user in users {
            let asked = self.questions(user)?;
            let questions: Vec<_> = asked.iter().map(|(_, question)| question.clone()).collect();
            if questions.is_empty() {
                continue;
            }
            let base = self.without_hidden(user)?;
            let crowded = base.edited(&decoys(kb, &questions, self.k()), &Progress::default())?;
            let variants = vec![
                Variant { how: "with the hidden items removed".into(), world: base.clone() },
                Variant { how: "with hidden items added".into(), world: crowded },
            ];
            let mut expects_hits = false;
            for (item, question) in &asked {
                expects_hits = expects_hits
                    || self.wording.retrieves(&self.wording.asker(user).view, *item, question)?;
            }
            twins.push(Case::generated(
                format!("twin/{}", kb.user(user).id),
                Test::Twin { user, questions, expects_hits, twins: variants },
            ));
            if changes.is_empty() {
                changes = self.changes(user, &asked, &base)?;
            }
            self.progress.advance(1).map_err(SearchError::from)?;
        }
        twins.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(twins.into_iter().chain(changes).collect())
    }

    fn k(&self) -> usize {
        self.wording.request("").k
    }

    fn with_distinct_masks(&mut self, most: usize) -> Vec<UserIx> {
        let mut masks = FxHashSet::default();
        let mut users = self.sample(self.users.clone(), 8 * most);
        users.retain(|&user| masks.insert(self.world.view(user).mask().clone()));
        users.sort_by_key(|&user| self.world.view(user).mask().is_empty());
        users.truncate(most);
        users
    }

    /// Questions for items that the user sees, and then for some that they do not.
    fn questions(&mut self, user: UserIx) -> Result<Vec<(ItemIx, Arc<str>)>, SearchError> {
        let view = self.world.view(user);
        let (visible, hidden) =
            self.world.kb().item_ixs().partition(|&item| view.mask().contains(item));
        let mut items = self.sample(visible, VISIBLE_QUESTIONS);
        items.extend(self.sample(hidden, HIDDEN_QUESTIONS));
        let worded = items
            .into_iter()
            .map(|item| Ok(self.wording.for_anyone(item)?.map(|text| (item, text))));
        worded.filter_map(Result::transpose).collect()
    }

    /// A hidden doc becomes an empty container, so that it still passes its rules down.
    fn without_hidden(&self, user: UserIx) -> Result<World, EditFailure> {
        let view = self.world.view(user);
        let mut records = self.world.kb().clone().into_records();
        records.chunks.retain(|chunk| view.passage(&chunk.id).is_some());
        for doc in
            records.docs.iter_mut().filter(|doc| !doc.container && view.passage(&doc.id).is_none())
        {
            let (id, access, parent) = (doc.id.clone(), doc.access.clone(), doc.parent.clone());
            *doc = Arc::new(Doc {
                access,
                parent,
                container: true,
                flaw: doc.flaw.clone(),
                ..Doc::new(id)
            });
        }
        Ok(World::new(Snapshot::new(records, &Progress::default())?, self.world.now))
    }

    /// Takes the first item that the user can be relied on to get, then revokes it, then deletes it.
    fn changes(
        &mut self,
        user: UserIx,
        asked: &[(ItemIx, Arc<str>)],
        before: &World,
    ) -> Result<Vec<Case>, GenerateError> {
        let kb = self.world.kb();
        for &(item, _) in asked {
            let Some(question) = self.wording.for_reader(user, item)? else { continue };
            let (who, id) = (kb.user(user).id.clone(), kb.item(item).id().clone());
            let revoke = match kb.doc_of(item) {
                Some(doc) => {
                    Edit::Deny { doc: kb.doc(doc).id.clone(), who: Principal::User(who.clone()) }
                }
                None => Edit::SetActive { user: who.clone(), active: false },
            };
            let natural = self.questions.as_mut().map(|it| it.lookup(item, &mut self.wording));
            let lookup = natural.transpose()?.flatten().unwrap_or(Lookup::worded(item, question));
            let loses = format!("{who} loses access to {id}");
            let mut changes = vec![
                ("revoked", revoke.clone(), loses.clone()),
                ("deleted", Edit::Delete { item: id.clone() }, format!("{id} is deleted")),
            ];
            // The built-in assistant's earlier answer is shown again in each of the others.
            changes.extend(self.questions.is_some().then_some(("reopened", revoke, loses)));
            let check = |(name, edit, how)| {
                let after = Variant { how, world: before.edited(&[edit], &Progress::default())? };
                let (lookup, before, reopens) =
                    (lookup.clone(), before.clone(), name == "reopened");
                let change = Change { user, lookup, before, after, reopens };
                Ok(Case::generated(format!("{name}/{id}/{who}"), Test::Change(change)))
            };
            return changes.into_iter().map(check).collect();
        }
        Ok(Vec::new())
    }
}

/// A doc that nobody may see, under an id that `kb` does not use.
pub fn hidden_doc(kb: &KnowledgeBase, number: usize, content: Content) -> Edit {
    let mut id = format!("hidden-{number}");
    while kb.doc_by_id(&id).is_some() || kb.item_by_id(&id).is_some() {
        id.push('x');
    }
    let mut doc = Doc { content, ..Doc::new(id) };
    doc.access.allow = Some(Vec::new());
    Edit::PutDoc(Arc::new(doc))
}

/// Enough hidden docs to fill the top `k` for every question, each with a longer word to suggest.
fn decoys(kb: &KnowledgeBase, questions: &[Arc<str>], k: usize) -> Vec<Edit> {
    let echoes = questions.iter().map(|question| format!("{question} {question} {question}zq. "));
    let text: Box<str> = echoes.collect();
    let content = Content { text, tags: vec!["decoy".into()], ..Content::default() };
    (1..=k.min(10)).map(|number| hidden_doc(kb, number, content.clone())).collect()
}

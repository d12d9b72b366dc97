//! The documents, people and probes that lie beside a policy, under the policy's own ids.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::rulebook::Rulebook;
use crate::model::{Access, Assumption, Doc, Gap, Name, Origin, Records, Rule, Touches};
use crate::sources::account::Account;
use crate::sources::{Files, ReadError, native};
use crate::support::Progress;

const UNMATCHED: &str = "its id is not that of one object of the policy";

/// The policy's ids by their short names. `None` where a name fits two.
struct ShortIds<'a> {
    rulebook: &'a dyn Rulebook,
    ids: FxHashMap<Name, Option<Name>>,
}

pub fn read(
    files: &Files,
    rulebook: &dyn Rulebook,
    progress: &Progress,
) -> Result<(Records, Account), ReadError> {
    let (mut records, mut account) = native::read_beside_policy(files, progress)?;
    let is_text = |file: &&crate::sources::File| {
        matches!(&*file.extension(), "md" | "txt") && super::detect::kind_of(file, true).is_none()
    };
    let texts: Vec<_> = files.all().iter().filter(is_text).collect();
    if records.docs.is_empty()
        && records.users.is_empty()
        && records.chunks.is_empty()
        && texts.is_empty()
    {
        return Ok((records, account));
    }
    let types: FxHashSet<_> = rulebook.actions().iter().flat_map(|it| &it.types).collect();
    let objects = ShortIds::of(rulebook, types.into_iter().flat_map(|it| rulebook.objects(it)));
    for file in texts {
        let stem = file.name.rsplit_once('.').map_or("", |it| it.0);
        let names = [
            stem,
            &stem.replacen('/', ":", 1),
            stem.rsplit('/').next().unwrap_or(stem),
            &file.name,
        ];
        let Some(id) = names.iter().find_map(|it| objects.find(it).filter(|id| rulebook.knows(id)))
        else {
            continue;
        };
        let (mut doc, text) = (Doc { origin: file.origin(), ..Doc::new(id) }, file.text()?);
        doc.content.title =
            text.lines().next().and_then(|line| line.strip_prefix("# ")).map(Name::from);
        doc.content.text = text.into();
        records.docs.push(Arc::new(doc));
        account.used(file);
    }
    records.docs.retain(|doc| !doc.container);
    if let Some(ruled) = records.docs.iter().find(|doc| doc.access != Access::default()) {
        let message =
            "The policy alone decides who reads a document; the documents' own rules are not used.";
        records
            .assumptions
            .push(Assumption::new(&Origin { line: None, ..ruled.origin.clone() }, message));
    }
    let mut seen = FxHashSet::default();
    for doc in records.docs.iter_mut().map(Arc::make_mut) {
        (doc.access, doc.parent) = Default::default();
        objects.respell(&mut doc.id);
        doc.content.links.iter_mut().for_each(|link| objects.respell(link));
        if !seen.insert(doc.id.clone()) {
            return Err(doc.origin.error(format!("{} has two documents; keep one", doc.id)).into());
        }
        let type_name = rulebook.type_of(&doc.id);
        if type_name.is_none_or(|of| rulebook.actions().iter().all(|it| !it.types.contains(&of))) {
            doc.access.rule = Some(Rule::Unknown(UNMATCHED.into()).into());
            let remedy = "Spell its id as the policy does, with its type.";
            let gap = Gap::new(&doc.origin, "unmatched", UNMATCHED, remedy);
            records.gaps.push(gap.touching(Touches::Items(vec![doc.id.clone()])));
        } else if !rulebook.knows(&doc.id) {
            records
                .problems
                .push(doc.origin.warning(format!("the policy's data never names {}", doc.id)));
        }
    }
    for chunk in records.chunks.iter_mut().map(Arc::make_mut) {
        chunk.document.iter_mut().for_each(|id| objects.respell(id));
    }
    let published = records
        .published
        .iter()
        .map(|(id, it)| (objects.find(id).unwrap_or(id.clone()), it.clone()));
    records.published = Arc::new(published.collect());
    let checks = Arc::make_mut(&mut records.checks);
    let claimed =
        checks.probes.iter_mut().flat_map(|it| it.must_see.iter_mut().chain(&mut it.must_not_see));
    claimed
        .chain(checks.questions.iter_mut().flat_map(|it| &mut it.relevant))
        .for_each(|id| objects.respell(id));
    for user in &mut records.users {
        (user.groups, user.active, user.expires) = (Vec::new(), true, None);
    }
    Ok((records, account))
}

impl<'a> ShortIds<'a> {
    fn of(rulebook: &'a dyn Rulebook, all: impl Iterator<Item = Name>) -> Self {
        let mut ids = FxHashMap::default();
        for id in all {
            ids.entry(rulebook.short_name(&id).into())
                .and_modify(|it| *it = None)
                .or_insert(Some(id));
        }
        Self { rulebook, ids }
    }

    fn find(&self, typed: &str) -> Option<Name> {
        self.rulebook.type_of(typed).map(|_| typed.into()).or_else(|| self.ids.get(typed)?.clone())
    }

    fn respell(&self, id: &mut Name) {
        *id = self.find(id).unwrap_or_else(|| id.clone());
    }
}

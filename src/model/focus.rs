//! A policy has a matrix for every action and context. This chooses one, and joins it with the
//! documents that lie beside the policy.

use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::rulebook::{Focus, PolicyAction, PolicyCell, Projection, Rulebook};
use super::{Assumption, Doc, Focused, Name, Origin, Records, User};
use crate::support::text::some_of;
use crate::support::{Cancelled, Progress, near_miss};

/// What stands for `read` and `write` in a policy that has no such action, the likeliest first.
const READING: &str =
    "read canread canview view viewer reader viewdocument readdocument pull get access canaccess";
const WRITING: &str = "write canwrite canedit edit editor writer update canupdate push";
const MOST_LISTED: usize = 40;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum FocusError {
    #[error("the policy has no action {typed:?}{hint}")]
    Action { typed: Name, hint: String },
    #[error("the policy has no type {typed:?} with {what}{hint}")]
    Type { typed: Name, what: String, hint: String },
    #[error(
        "this is not a policy in OpenFGA, SpiceDB or Cedar, so it has no types, context or actions of its own"
    )]
    NotAPolicy,
}

impl Focused {
    pub fn new(rulebook: Arc<dyn Rulebook>, beside: Records) -> Self {
        let (focus, actions) = Default::default();
        let beside = Arc::new(beside);
        Self { rulebook, beside, focus, actions, pending_columns: 0, is_altered: false }
    }

    /// The same policy under another focus.
    pub fn on(&self, focus: Focus) -> Result<Self, FocusError> {
        Ok(Self { actions: self.choose(&focus)?, focus, ..self.clone() })
    }

    /// The same policy, about reading.
    pub fn by_default(self) -> Self {
        self.on(Focus::default()).unwrap_or(self)
    }

    /// The same policy, about what `other` is about, as far as it has those actions.
    pub fn like(&self, other: &Self) -> Self {
        let mut actions = other.actions.clone();
        if other.focus.action.is_some() {
            let own = self.choose(&other.focus).unwrap_or_default();
            actions.extend(own.into_iter().filter(|it| !other.actions.contains(it)));
        }
        actions.retain(|(of, name)| self.find(name).is_some_and(|it| it.types.contains(of)));
        Self { actions, focus: other.focus.clone(), ..self.clone() }
    }

    /// The actions of the matrix, each once.
    pub fn action_names(&self) -> Vec<&Name> {
        let mut seen = FxHashSet::default();
        self.actions.iter().map(|(_, action)| action).filter(|it| seen.insert(*it)).collect()
    }

    pub fn cell<'a>(
        &'a self,
        subject: &'a str,
        object: &'a str,
        now: Timestamp,
    ) -> Option<PolicyCell<'a>> {
        let type_name = self.rulebook.type_of(object)?;
        let (_, action) = self.actions.iter().find(|(of, _)| *of == type_name)?;
        Some(PolicyCell { subject, action, object, context: &self.focus.context, now })
    }

    /// As [`Self::into_records`], under the name of the records that it replaces.
    pub fn in_place_of(self, old: &Records, progress: &Progress) -> Result<Records, Cancelled> {
        let (name, read_from) = (old.name.clone(), old.read_from.clone());
        Ok(Records { name, read_from, ..self.into_records(progress)? })
    }

    pub fn into_records(self, progress: &Progress) -> Result<Records, Cancelled> {
        let (columns, Focus { subjects, context, patience, .. }) = (self.columns(), &self.focus);
        let listed = self
            .beside
            .users
            .iter()
            .map(|it| &it.id)
            .filter(|id| self.rulebook.type_of(id).is_some());
        let subjects: Vec<_> = subjects.iter().chain(listed).cloned().collect();
        let wanted =
            Projection { columns: &columns, subjects: &subjects, context, patience: *patience };
        let mut own = self.rulebook.project(&wanted, progress)?;
        self.name_people(&mut own.users);
        let mut unjoined: FxHashMap<_, _> =
            self.beside.docs.iter().map(|doc| (&doc.id, doc)).collect();
        let joined = |mut doc: Doc| {
            if let Some(document) = unjoined.remove(&doc.id) {
                doc.content = document.content.clone();
            }
            Arc::new(doc)
        };
        let (users, groups) = (own.users.into_iter().collect(), own.groups.into_iter().collect());
        let docs = own.docs.into_iter().map(joined).collect();
        let mut records =
            Records { users, groups, docs, rules: own.rules, ..Records::clone(&self.beside) };
        // One that fits no object is in every matrix, as unresolved.
        unjoined.retain(|_, doc| {
            let is_stray = doc.access.rule.is_some();
            records.docs.extend(is_stray.then(|| Arc::clone(doc)));
            !is_stray
        });
        let is_left_out = |id: &Name| unjoined.contains_key(id);
        records.chunks.retain(|chunk| !chunk.document.as_ref().is_some_and(is_left_out));
        records.gaps.extend(own.gaps);
        self.tell_assumptions(&mut records);
        records.policy =
            Some(Self { pending_columns: own.pending_columns, is_altered: false, ..self });
        Ok(records)
    }

    fn columns(&self) -> Vec<(Name, Name)> {
        let book = &self.rulebook;
        let only = self.focus.object.as_ref().filter(|id| self.focus.is_narrow && book.knows(id));
        let unnamed = self.beside.docs.iter().map(|doc| &doc.id).filter(|id| !book.knows(id));
        let mut columns = Vec::new();
        for (of, action) in &self.actions {
            let is_of_type = |id: &&Name| book.type_of(id).as_ref() == Some(of);
            let objects = match only {
                Some(_) => only.filter(is_of_type).into_iter().cloned().collect(),
                None => {
                    let mut objects = book.objects(of);
                    objects.extend(unnamed.clone().filter(is_of_type).cloned());
                    objects
                }
            };
            columns.extend(objects.into_iter().map(|object| (object, action.clone())));
        }
        columns
    }

    /// Gives each user their id without its type as an alias, and what a users table says of them.
    fn name_people(&self, users: &mut [User]) {
        let mut owners = FxHashMap::<Name, usize>::default();
        let short = |user: &User| Name::from(self.rulebook.short_name(&user.id));
        users.iter().for_each(|user| *owners.entry(User::handle(&short(user))).or_default() += 1);
        let people: FxHashMap<_, _> = self.beside.users.iter().map(|it| (&it.id, it)).collect();
        for user in users.iter_mut() {
            let alias = Some(short(user)).filter(|it| it != "*" && owners[&User::handle(it)] == 1);
            if let Some(&person) = people.get(&user.id).or_else(|| people.get(alias.as_ref()?)) {
                *user = User { id: user.id.clone(), ..person.clone() };
            }
            user.aliases.extend(alias);
        }
    }

    fn tell_assumptions(&self, records: &mut Records) {
        let nowhere = Origin::default();
        let names = self.action_names();
        let is_default =
            self.focus.action.is_none() && self.choose(&self.focus).as_ref() == Ok(&self.actions);
        if is_default && names.iter().any(|name| *name != "read") {
            let names = some_of(&names, MOST_LISTED);
            let message = format!("The matrix is about {names}. --action chooses another.");
            records.assumptions.push(Assumption::new(&nowhere, message));
        }
        let parameters = self.rulebook.parameters();
        let known = || parameters.iter().map(|it| it.name.as_str());
        for key in self.focus.context.keys().filter(|key| known().all(|name| name != *key)) {
            let hint = near_miss::hint(key, known());
            records.problems.push(nowhere.warning(format!("no condition reads {key:?}{hint}")));
        }
    }

    fn choose(&self, focus: &Focus) -> Result<Vec<(Name, Name)>, FocusError> {
        let book = &self.rulebook;
        let named = focus.action.as_ref().map(|typed| (typed, self.find(typed)));
        let only_type = focus.object_type.as_ref().map(|typed| {
            let (actions, what) = match &named {
                Some((_, Some(it))) => {
                    (std::slice::from_ref(it), format!("the action {}", it.name))
                }
                _ => (book.actions(), "an action".into()),
            };
            let types = || actions.iter().flat_map(|action| &action.types);
            let fits = |it: &&Name| *it == typed || it.rsplit("::").next() == Some(typed);
            types().find(fits).cloned().ok_or_else(|| {
                let hint = listing(typed, types().map(Name::as_str).collect());
                FocusError::Type { typed: typed.clone(), what, hint }
            })
        });
        let only_type = only_type.transpose()?;
        let pairs = |action: &PolicyAction| {
            let types = action.types.iter().filter(|it| only_type.iter().all(|only| only == *it));
            types.map(|of| (of.clone(), action.name.clone())).collect::<Vec<_>>()
        };
        let usual = match named {
            Some((_, Some(action))) => {
                let known = focus.object.as_ref().filter(|id| book.knows(id));
                return match known
                    .and_then(|id| book.type_of(id))
                    .filter(|of| !action.types.contains(of))
                {
                    Some(typed) if focus.is_narrow => {
                        let own = book.actions().iter().filter(|it| it.types.contains(&typed));
                        let hint = listing(&action.name, own.map(|it| it.name.as_str()).collect());
                        Err(FocusError::Action {
                            typed: action.name,
                            hint: format!(" on a {typed}{hint}"),
                        })
                    }
                    _ => Ok(pairs(&action)),
                };
            }
            Some((typed, None)) if typed == "write" => WRITING,
            _ => READING,
        };
        let object_type = focus.object.as_ref().and_then(|id| book.type_of(id));
        let mut types = Vec::from_iter(only_type.clone().or(object_type));
        if types.is_empty() {
            types = self.beside.docs.iter().filter_map(|doc| book.type_of(&doc.id)).collect();
            types.sort_unstable();
            types.dedup();
        }
        let best = |of: Option<&Name>| {
            let fitting =
                book.actions().iter().filter(|it| of.is_none_or(|of| it.types.contains(of)));
            let ranked = fitting.map(|action| (self.rank(action, usual), action));
            let (rank, best) = ranked.min_by_key(|&(rank, it)| (rank, !it.is_computed))?;
            (focus.action.is_none() || rank < usize::MAX).then_some(best)
        };
        let chosen = match &types[..] {
            [] => best(None).map(pairs).unwrap_or_default(),
            _ => {
                let pair = |of: &Name| Some((of.clone(), best(Some(of))?.name.clone()));
                types.iter().filter_map(pair).collect()
            }
        };
        match &focus.action {
            Some(typed) if chosen.is_empty() || !matches!(typed.as_str(), "read" | "write") => {
                let hint =
                    listing(typed, book.actions().iter().map(|it| it.name.as_str()).collect());
                Err(FocusError::Action { typed: typed.clone(), hint })
            }
            _ => Ok(chosen),
        }
    }

    /// Lower is likelier to mean what the `usual` names mean.
    fn rank(&self, action: &PolicyAction, usual: &str) -> usize {
        let name = self.rulebook.short_name(&action.name).to_lowercase().replace(['_', '-'], "");
        let begins =
            || usual.split(' ').position(|it| name.starts_with(it)).map(|at| at + usual.len());
        usual.split(' ').position(|it| it == name).or_else(begins).unwrap_or(usize::MAX)
    }

    /// By its whole name, or by a short name that only it has.
    fn find(&self, typed: &str) -> Option<PolicyAction> {
        let (book, actions) = (&self.rulebook, self.rulebook.actions());
        let mut short = actions.iter().filter(|it| book.short_name(&it.name) == typed);
        let short = short.next().filter(|_| short.next().is_none());
        let listed = actions.iter().find(|it| it.name == typed).or(short);
        listed.cloned().or_else(|| book.unlisted_action(typed))
    }
}

fn listing(typed: &str, mut known: Vec<&str>) -> String {
    known.sort_unstable();
    known.dedup();
    match near_miss::hint(typed, known.iter().copied()) {
        hint if hint.is_empty() && !known.is_empty() => {
            format!("; it has {}", some_of(&known, MOST_LISTED))
        }
        hint => hint,
    }
}

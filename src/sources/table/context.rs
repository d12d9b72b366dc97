//! What the records of a table share while they are read.

use std::cell::RefCell;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::strange::Subject;
use super::user_columns::{DoubtedColumns, UserColumns};
use super::{Choices, JsonFile};
use crate::model::{Flaw, Gap, Group, Name, Origin, Principal, Problem, User, caseless};

/// What is known before a table is read. Nothing in it comes from an item, which may be hidden.
#[derive(Clone, Default)]
pub struct Background {
    pub subject: Subject,
    /// Names that hold a list separator. A cell that is one of them is not split.
    pub whole_names: FxHashSet<Name>,
    /// In lowercase.
    pub groups: FxHashSet<Name>,
    /// Ids and addresses, in lowercase.
    pub people: FxHashSet<Name>,
    /// A user's id, and a group in lowercase that they are known to be in.
    pub memberships: FxHashSet<(Name, Name)>,
    /// How many users are known to be in each group, by its id in lowercase.
    pub head_counts: FxHashMap<Name, usize>,
    pub doubted: DoubtedColumns,
    pub choices: Choices,
}

/// What was wrong in the records, and what was left unread.
#[derive(Clone, Default)]
pub struct Ledger {
    pub problems: Vec<Problem>,
    pub gaps: IndexMap<Name, Gap>,
    /// Fields that nothing read, by file and name, each with the first place where it stands.
    pub ignored: FxHashMap<(Arc<str>, Name), Origin>,
    pub user_columns: UserColumns,
    /// A record was judged by who is in a group, which only a second reading knows.
    pub needs_people: bool,
}

/// What the records of one batch share.
pub struct Context<'a> {
    pub file: Arc<str>,
    pub background: &'a Background,
    /// The columns that the user has explained, each with the field that it is read as, if any.
    pub explained: Vec<(&'a str, Option<Name>)>,
    /// Set when a record may span lines.
    pub lines: Option<&'a JsonFile>,
    /// The id of the record being read, for messages.
    pub subject: RefCell<Option<Name>>,
    /// Set when the record being read holds a value that may bear on access and is not understood.
    pub doubt: RefCell<Flaw>,
    /// Unknown fields already found to be no slip for a list of guarded ones.
    pub no_slips: RefCell<FxHashSet<(Name, *const &'static str)>>,
    pub ledger: RefCell<Ledger>,
    /// Short values already found harmless in any row, each with its field.
    pub plain_values: RefCell<FxHashSet<(Name, Name)>>,
}

/// Starts the key of a column that adds to a list field, and does not replace it.
pub const ADDED: char = '+';

const LIST_FIELDS: [&str; 5] = ["allow", "deny", "groups", "members", "aliases"];

impl Background {
    /// Learns who is in which group, for judging the columns of the people tables.
    pub fn learn_people(&mut self, users: &[User], groups: &[Group]) {
        let own = users
            .iter()
            .flat_map(|user| user.groups.iter().map(|id| (user.id.clone(), caseless(id))));
        let listed = groups.iter().flat_map(|group| {
            group.members.iter().filter_map(|member| match &member.who {
                Principal::User(user) => Some((user.clone(), caseless(&group.id))),
                _ => None,
            })
        });
        self.memberships = own.chain(listed).collect();
        self.head_counts.clear();
        for (_, group) in &self.memberships {
            *self.head_counts.entry(group.clone()).or_default() += 1;
        }
        self.people = users.iter().flat_map(User::handles).map(|it| caseless(&it)).collect();
    }
}

impl Ledger {
    pub fn absorb(&mut self, later: Self) {
        self.problems.extend(later.problems);
        later.gaps.into_values().for_each(|gap| self.add_gap(gap));
        for (field, origin) in later.ignored {
            self.ignored.entry(field).or_insert(origin);
        }
        self.user_columns.absorb(later.user_columns);
        self.needs_people |= later.needs_people;
    }

    pub fn add_gap(&mut self, gap: Gap) {
        match self.gaps.get_mut(&gap.id) {
            Some(first) => first.touches.absorb(gap.touches),
            None => drop(self.gaps.insert(gap.id.clone(), gap)),
        }
    }
}

impl<'a> Context<'a> {
    /// Each batch has its own copy of the file's name, so that threads share no reference count.
    pub fn new(file: &str, background: &'a Background, lines: Option<&'a JsonFile>) -> Self {
        let field = |answer: &str| match answer {
            Choices::HARMLESS => None,
            list if LIST_FIELDS.contains(&list) => Some(format!("{ADDED}{list}").into()),
            field => Some(field.into()),
        };
        let explained =
            background.choices.parts_of(file).map(|(key, it)| (key, field(it))).collect();
        let (subject, doubt, no_slips, ledger, plain_values) = Default::default();
        Self {
            file: file.into(),
            background,
            explained,
            lines,
            subject,
            doubt,
            no_slips,
            ledger,
            plain_values,
        }
    }

    pub fn report(&self, problem: Problem) {
        self.ledger.borrow_mut().problems.push(problem);
    }

    /// `"deny" of "d04"`.
    pub fn describe(&self, field: &str) -> String {
        match &*self.subject.borrow() {
            Some(id) => format!("{field:?} of {id:?}"),
            None => format!("{field:?}"),
        }
    }
}

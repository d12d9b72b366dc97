//! A policy in an engine's own language, and what can be asked of it whatever the engine.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::{Doc, Edit, Gap, Group, Name, NamedRule, Origin, Problem, User};
use crate::support::{Cancelled, Progress};

/// The values that a request brings, which conditions read.
pub type RequestContext = serde_json::Map<String, serde_json::Value>;

/// Ids are spelt as the engine spells them: `user:anne`, `User::"alice"`.
pub trait Rulebook: Send + Sync {
    /// `OpenFGA`, `SpiceDB` or `Cedar`.
    fn language(&self) -> &'static str;

    /// In the order in which they are written.
    fn actions(&self) -> &[PolicyAction];

    /// An action that the policy decides though it never names it.
    fn unlisted_action(&self, _typed: &str) -> Option<PolicyAction> {
        None
    }

    fn parameters(&self) -> Vec<ContextParameter>;

    fn objects(&self, type_name: &str) -> Vec<Name>;

    /// The type of a well-formed id, if the policy has that type.
    fn type_of(&self, id: &str) -> Option<Name>;

    /// An id or an action without its type: `anne`.
    fn short_name<'a>(&self, id: &'a str) -> &'a str;

    /// Whether the data names this subject or object.
    fn knows(&self, id: &str) -> bool;

    /// The subjects that stand for everyone of a type: `user:*`.
    fn wildcards(&self) -> Vec<Name> {
        Vec::new()
    }

    /// Users, rules and gaps, and a doc for each column.
    fn project(&self, wanted: &Projection, progress: &Progress) -> Result<Projected, Cancelled>;

    /// `None` if the policy has no such subject, action or object.
    fn explain(&self, cell: &PolicyCell) -> Option<Grounds>;

    /// Each is a smallest set of changes that turns the cell round, the narrowest first.
    fn flips(&self, cell: &PolicyCell) -> Vec<Vec<Edit>>;

    /// The policy with one tuple more or, unless `is_added`, one fewer.
    fn changed(&self, tuple: &str, is_added: bool) -> Result<Arc<dyn Rulebook>, Problem>;

    /// What the policy says under a key of [`Grounds::clauses`], if anything.
    fn clause(&self, key: &str) -> Option<Clause>;

    /// The rules and wildcards that can be left out one at a time, to see what each does.
    fn parts(&self) -> Vec<PolicyPart>;

    /// The id and place of each of the policy's own assertions.
    fn assertions(&self) -> Box<dyn Iterator<Item = (&Name, &Origin)> + '_>;

    fn judge(&self, assertion: usize, now: Timestamp) -> AssertionResult;

    /// Writes an assertion of the cell in the engine's own form. Gives its id, and the file.
    fn pin(&self, cell: &PolicyCell, holds: bool) -> Result<(String, PathBuf), Problem>;
}

/// Which matrix is wanted. The default is reading, with no context.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Focus {
    pub action: Option<Name>,
    pub object_type: Option<Name>,
    pub context: RequestContext,
    /// They get rows, though the data may not name them.
    pub subjects: Vec<Name>,
    /// With no `action`, it is chosen among those of this object's type.
    pub object: Option<Name>,
    /// Only the column of `object` is wanted.
    pub is_narrow: bool,
    /// After this long, what is worked out so far will do.
    pub patience: Option<Duration>,
}

/// The policy that some records were made from, and how.
#[derive(Debug, Clone)]
pub struct FocusedRulebook<Beside> {
    pub rulebook: Arc<dyn Rulebook>,
    /// What does not depend on the focus: documents, people's names, probes, problems and gaps.
    pub beside: Arc<Beside>,
    pub focus: Focus,
    /// Each type of object in the matrix, with the action on it.
    pub actions: Vec<(Name, Name)>,
    pub pending_columns: usize,
    /// The records have what-if edits that the policy's language cannot say.
    pub is_altered: bool,
}

/// A relation, a permission or an action.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct PolicyAction {
    pub name: Name,
    /// The types of object that have it.
    pub types: Vec<Name>,
    /// Where each type defines it, if the language has a place for that.
    #[serde(skip)]
    pub origins: Vec<Origin>,
    /// It is worked out from other relations, and not only stored.
    #[serde(skip)]
    pub is_computed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ContextParameter {
    pub name: Name,
    /// In the language's words, where it declares one.
    #[serde(rename = "type")]
    pub type_name: Option<Name>,
}

/// One matrix of a policy.
pub struct Projection<'a> {
    /// Each object, with the action on it.
    pub columns: &'a [(Name, Name)],
    /// They get rows, beside the people whom the data names.
    pub subjects: &'a [Name],
    pub context: &'a RequestContext,
    /// After this long, the columns that are left stay unresolved until it is asked again.
    #[cfg_attr(not(feature = "cedar"), allow(dead_code))]
    pub patience: Option<Duration>,
}

#[derive(Default)]
pub struct Projected {
    pub users: Vec<User>,
    pub groups: Vec<Group>,
    pub rules: Vec<NamedRule>,
    pub docs: Vec<Doc>,
    pub gaps: Vec<Gap>,
    pub pending_columns: usize,
}

#[derive(Clone, Copy)]
pub struct PolicyCell<'a> {
    pub subject: &'a str,
    pub action: &'a str,
    pub object: &'a str,
    pub context: &'a RequestContext,
    pub now: Timestamp,
}

/// In this order, `or` is the greater of two and `and` the lesser.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Holds {
    No,
    Unknown,
    Yes,
}

/// Why a cell is as it is, in the policy's language.
pub struct Grounds {
    pub holds: Holds,
    pub reasons: Vec<Ground>,
    /// The keys of the tuples and definitions that it rests on.
    pub clauses: Vec<Name>,
}

pub struct Ground {
    /// What this alone would make of the cell.
    pub effect: Holds,
    pub text: String,
    pub origin: Origin,
    /// The relations from the subject to the object, each with the place that leads to it.
    pub path: Vec<(String, Origin)>,
    /// The further tuples and the definition that carry it to the object, as they are written.
    pub through: Vec<(String, Origin)>,
    pub remedy: Option<String>,
}

/// A tuple, a definition, a policy or an entity.
#[derive(Debug, Clone, PartialEq)]
pub struct Clause {
    /// "the tuple doc:plan#viewer@user:anne".
    pub label: String,
    /// What it says beyond its label, without layout.
    pub text: String,
    pub origin: Origin,
}

pub struct PolicyPart {
    /// "`owner` in doc#can_view".
    pub label: String,
    pub origin: Origin,
    /// It grants to everyone of a type.
    pub is_wildcard: bool,
    /// The actions whose cells it may decide.
    pub actions: Vec<Name>,
    /// Makes the policy that lacks it.
    pub without: Box<dyn Fn() -> Arc<dyn Rulebook> + Send + Sync>,
}

#[derive(Debug, Default)]
pub struct AssertionResult {
    pub subject: Option<Name>,
    /// What is asserted, in the engine's form.
    pub claim: String,
    /// Access that should not be there: the object, and the words for it.
    pub excess: Vec<(Name, String)>,
    pub lacking: Vec<(Name, String)>,
    /// Why nobody can tell.
    pub doubt: Option<String>,
}

impl std::ops::Not for Holds {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Unknown => Self::Unknown,
            Self::Yes => Self::No,
        }
    }
}

impl From<bool> for Holds {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

impl ContextParameter {
    /// What is typed into a form: JSON where it reads as that, else text. `None` if it is empty.
    pub fn read(&self, typed: &str) -> Option<serde_json::Value> {
        let typed = Some(typed.trim()).filter(|it| !it.is_empty())?;
        let json = serde_json::from_str(typed).ok();
        Some(json.filter(|_| self.type_name.as_deref() != Some("string")).unwrap_or(typed.into()))
    }
}

impl Ground {
    pub fn new(effect: Holds, text: String, origin: &Origin) -> Self {
        Self {
            effect,
            text,
            origin: origin.clone(),
            path: Vec::new(),
            through: Vec::new(),
            remedy: None,
        }
    }

    pub fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }
}

impl Grounds {
    /// The reasons that agree with the outcome, in a line.
    pub fn summary(&self) -> String {
        let deciding = self.reasons.iter().filter(|reason| reason.effect == self.holds).take(2);
        let told = deciding.map(|Ground { text, origin, through, .. }| {
            let by = through.last().map(|(text, origin)| format!(" See `{text}` ({origin})."));
            format!("{}{}", origin.error(text), by.unwrap_or_default())
        });
        told.collect::<Vec<_>>().join(" ")
    }
}

impl fmt::Debug for dyn Rulebook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.language())
    }
}

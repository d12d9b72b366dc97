//! Edits as a file that can be reviewed, kept and applied again. Its verbs are those of scenarios.

use std::io;
use std::path::Path;

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Edit, EditFields, Name, Origin, Problem};
use crate::sources::{parse_expiry, parse_time};
use crate::support::versioned::{self, Versioned};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Patch {
    format: u32,
    edits: Vec<Step>,
}

/// One edit: its verb under `do`, and its fields.
#[derive(Serialize, Deserialize)]
pub struct Step(pub IndexMap<String, Value>);

#[derive(Debug, thiserror::Error)]
pub enum StepError {
    #[error("an edit needs {1} in the field {0:?}")]
    Missing(&'static str, &'static str),
    #[error("an edit has the field {0:?}, which its verb does not take")]
    Extra(String),
    #[error("{0:?} is not a permission edit")]
    Verb(String),
    #[error("{0}")]
    Date(String),
    #[error("Fill in: {}.", .0.to_lowercase())]
    Blank(&'static str),
    #[error("{typed:?} is the name of {ids}; type one of those ids.")]
    Ambiguous { typed: Name, ids: String },
}

impl Versioned for Patch {
    const FORMAT: u32 = 1;
}

pub fn write(path: &Path, edits: &[Edit]) -> io::Result<()> {
    let step = |edit: &Edit| {
        let refusal =
            || io::Error::other(format!("a patch holds permission edits only, not: {edit}"));
        edit.written().map(Step).ok_or_else(refusal)
    };
    let edits = edits.iter().map(step).collect::<io::Result<_>>()?;
    versioned::write(path, &Patch { format: Patch::FORMAT, edits })
}

pub fn read(path: &Path) -> Result<Vec<Edit>, Problem> {
    let patch: Patch = versioned::read(path)?;
    let edits = patch.edits.iter().map(Step::edit).collect::<Result<_, _>>();
    edits.map_err(|cause| Origin::whole(path.display().to_string()).error(cause.to_string()))
}

impl Step {
    pub fn edit(&self) -> Result<Edit, StepError> {
        let verb = self.text("do")?;
        let edit = Edit::parse(&verb, self)?;
        let known = edit.written().ok_or_else(|| self.unknown_verb(&verb))?;
        let extra = self.0.keys().find(|key| !known.contains_key(*key));
        extra.map_or(Ok(edit), |key| Err(StepError::Extra(key.clone())))
    }

    fn date<E: ToString>(
        &self,
        key: &'static str,
        parse: fn(&str) -> Result<Timestamp, E>,
    ) -> Result<Option<Timestamp>, StepError> {
        if self.0.get(key).is_none_or(Value::is_null) {
            return Ok(None);
        }
        parse(&self.text(key)?).map(Some).map_err(|cause| StepError::Date(cause.to_string()))
    }
}

impl EditFields for Step {
    type Error = StepError;

    fn text(&self, key: &'static str) -> Result<Box<str>, StepError> {
        match self.0.get(key) {
            Some(Value::String(text)) => Ok(text.as_str().into()),
            _ => Err(StepError::Missing(key, "text")),
        }
    }

    fn flag(&self, key: &'static str) -> Result<bool, StepError> {
        self.0.get(key).and_then(Value::as_bool).ok_or(StepError::Missing(key, "true or false"))
    }

    fn time(&self, key: &'static str) -> Result<Option<Timestamp>, StepError> {
        self.date(key, parse_time)
    }

    fn expiry(&self, key: &'static str) -> Result<Option<Timestamp>, StepError> {
        self.date(key, parse_expiry)
    }

    fn unknown_verb(&self, verb: &str) -> StepError {
        StepError::Verb(verb.into())
    }
}

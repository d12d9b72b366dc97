//! Edits as a file that can be reviewed, kept and applied again. Its verbs are those of scenarios.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::model::{Edit, Name, Origin, Principal, Problem, time};
use crate::review::settings_file::{self, FORMAT};
use crate::sources::{parse_expiry, parse_time};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Patch {
    format: u32,
    edits: Vec<Step>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case", deny_unknown_fields)]
enum Step {
    AddMember { group: Name, who: String },
    RemoveMember { group: Name, who: String },
    GiveClearance { user: Name },
    WithdrawClearance { user: Name },
    Activate { user: Name },
    Deactivate { user: Name },
    Grant { doc: Name, who: String },
    Revoke { doc: Name, who: String },
    Deny { doc: Name, who: String },
    LiftDeny { doc: Name, who: String },
    SetConfidential { doc: Name, to: bool },
    SetEffective { doc: Name, to: Option<String> },
    SetExpires { doc: Name, to: Option<String> },
}

pub fn write(path: &Path, edits: &[Edit]) -> io::Result<()> {
    let step = |edit: &Edit| {
        let refusal =
            || io::Error::other(format!("a patch holds permission edits only, not: {edit}"));
        Step::of(edit.clone()).ok_or_else(refusal)
    };
    let edits = edits.iter().map(step).collect::<io::Result<_>>()?;
    settings_file::write(path, &Patch { format: FORMAT, edits })
}

pub fn read(path: &Path) -> Result<Vec<Edit>, Problem> {
    let patch: Patch = settings_file::read(path)?;
    let edits = patch.edits.into_iter().map(Step::edit).collect::<Result<_, _>>();
    edits.map_err(|cause| Origin::whole(path.display().to_string()).error(cause))
}

impl Step {
    fn of(edit: Edit) -> Option<Self> {
        Some(match edit {
            Edit::AddMember { group, member } => Self::AddMember { group, who: member.to_string() },
            Edit::RemoveMember { group, member } => {
                Self::RemoveMember { group, who: member.to_string() }
            }
            Edit::SetClearance { user, clearance: true } => Self::GiveClearance { user },
            Edit::SetClearance { user, clearance: false } => Self::WithdrawClearance { user },
            Edit::SetActive { user, active: true } => Self::Activate { user },
            Edit::SetActive { user, active: false } => Self::Deactivate { user },
            Edit::Grant { doc, who } => Self::Grant { doc, who: who.to_string() },
            Edit::Revoke { doc, who } => Self::Revoke { doc, who: who.to_string() },
            Edit::Deny { doc, who } => Self::Deny { doc, who: who.to_string() },
            Edit::LiftDeny { doc, who } => Self::LiftDeny { doc, who: who.to_string() },
            Edit::SetConfidential { doc, confidential } => {
                Self::SetConfidential { doc, to: confidential }
            }
            Edit::SetEffective { doc, effective } => {
                Self::SetEffective { doc, to: effective.map(time::show) }
            }
            Edit::SetExpires { doc, expires } => {
                Self::SetExpires { doc, to: expires.map(time::show_expiry) }
            }
            Edit::SetText { .. } | Edit::PutDoc(_) | Edit::Delete { .. } => return None,
        })
    }

    fn edit(self) -> Result<Edit, String> {
        let named = |who: String| Principal::parse(&who);
        Ok(match self {
            Self::AddMember { group, who } => Edit::AddMember { group, member: named(who) },
            Self::RemoveMember { group, who } => Edit::RemoveMember { group, member: named(who) },
            Self::GiveClearance { user } => Edit::SetClearance { user, clearance: true },
            Self::WithdrawClearance { user } => Edit::SetClearance { user, clearance: false },
            Self::Activate { user } => Edit::SetActive { user, active: true },
            Self::Deactivate { user } => Edit::SetActive { user, active: false },
            Self::Grant { doc, who } => Edit::Grant { doc, who: named(who) },
            Self::Revoke { doc, who } => Edit::Revoke { doc, who: named(who) },
            Self::Deny { doc, who } => Edit::Deny { doc, who: named(who) },
            Self::LiftDeny { doc, who } => Edit::LiftDeny { doc, who: named(who) },
            Self::SetConfidential { doc, to } => Edit::SetConfidential { doc, confidential: to },
            Self::SetEffective { doc, to } => {
                Edit::SetEffective { doc, effective: to.as_deref().map(parse_time).transpose()? }
            }
            Self::SetExpires { doc, to } => {
                Edit::SetExpires { doc, expires: to.as_deref().map(parse_expiry).transpose()? }
            }
        })
    }
}

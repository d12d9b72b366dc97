//! The kinds of finding.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    CompanyWide,
    Outsiders,
    ByLink,
    CopiedPassage,
    WiderThanFolder,
    UnusualAccess,
    DeactivatedGrant,
    NoRules,
    NoReaders,
    UnknownPermissions,
    DeadDeny,
    DeadGrant,
    GroupCycle,
    ChunkMismatch,
    AddressesAi,
}

impl Kind {
    pub const ALL: [Self; 15] = [
        Self::CompanyWide,
        Self::Outsiders,
        Self::ByLink,
        Self::CopiedPassage,
        Self::WiderThanFolder,
        Self::UnusualAccess,
        Self::DeactivatedGrant,
        Self::NoRules,
        Self::NoReaders,
        Self::UnknownPermissions,
        Self::DeadDeny,
        Self::DeadGrant,
        Self::GroupCycle,
        Self::ChunkMismatch,
        Self::AddressesAi,
    ];

    /// The name that scripts see.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    pub fn label(self) -> &'static str {
        self.words().1
    }

    /// One sentence that says when it applies.
    pub fn meaning(self) -> &'static str {
        self.words().2
    }

    #[rustfmt::skip]
    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::CompanyWide => ("company_wide", "Open to the company",
                "Most of the active users see a sensitive item."),
            Self::Outsiders => ("outsiders", "Open to outsiders",
                "Guests, external users or the public can read a sensitive item."),
            Self::ByLink => ("by_link", "Open by link",
                "A sensitive item opens by link for people who do not otherwise see it."),
            Self::CopiedPassage => ("copied_passage", "Copied passage",
                "Twelve or more words of a sensitive item recur in one that more people see."),
            Self::WiderThanFolder => ("wider_than_folder", "Wider than its folder",
                "An item or a folder is granted to more people than the folder that holds it."),
            Self::UnusualAccess => ("unusual_access", "Unlike their peers",
                "A person sees far more than nearly everyone in their department."),
            Self::DeactivatedGrant => ("deactivated_grant", "Deactivated users",
                "Grants name users who are not active, and would work again with the account."),
            Self::NoRules => ("no_rules", "No rules",
                "An item has no rules. Nobody sees it here, but many systems show it to everyone."),
            Self::NoReaders => ("no_readers", "No readers",
                "An item has rules and is in force, and no active user can read it."),
            Self::UnknownPermissions => ("unknown_permissions", "Unknown permissions",
                "A record is in error or information is missing, so nobody can tell who has access."),
            Self::DeadDeny => ("dead_deny", "Deny that matches nobody",
                "A deny keeps nobody out, so whoever it was meant for may be getting in."),
            Self::DeadGrant => ("dead_grant", "Grants that match nobody",
                "Grants name nobody today, and will admit whoever takes those names."),
            Self::GroupCycle => ("group_cycle", "Group cycle",
                "Groups contain one another, and so share all their members."),
            Self::ChunkMismatch => ("chunk_mismatch", "Chunks unlike their document",
                "A chunk's tenant, revision or text is not that of its document."),
            Self::AddressesAi => ("addresses_ai", "Text that addresses an AI",
                "Text reads like an instruction to an assistant. A heuristic: it misses some and flags some wrongly."),
        }
    }
}

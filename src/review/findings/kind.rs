//! The kinds of finding.

use serde::{Deserialize, Serialize};

use crate::support::hash;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    CompanyWide,
    BeyondNeed,
    Outsiders,
    ByLink,
    PublicLink,
    WideGuest,
    OpenedWider,
    OpenToEdit,
    CopiedPassage,
    RewordedCopy,
    WiderThanFolder,
    UnusualAccess,
    DeactivatedGrant,
    Wildcard,
    UnheldRelation,
    IdleRule,
    NoRules,
    NoReaders,
    UnknownPermissions,
    DeadDeny,
    DeadGrant,
    GroupCycle,
    ChunkMismatch,
    AddressesAi,
}

/// Each with its name, label and meaning, in the order above.
#[rustfmt::skip]
const KINDS: [(Kind, &str, &str, &str); 24] = [
    (Kind::CompanyWide, "company_wide", "Open to the company",
        "Most of the active users see a sensitive item."),
    (Kind::BeyondNeed, "beyond_need", "More readers than need it",
        "Far more people see a sensitive item than plausibly need it."),
    (Kind::Outsiders, "outsiders", "Open to outsiders",
        "Guests, external users or the public can read a sensitive item."),
    (Kind::ByLink, "by_link", "Open by link",
        "A sensitive item opens by link for people who do not otherwise see it."),
    (Kind::PublicLink, "public_link", "Open to the public",
        "Anyone, or anyone at an outside domain, can open an item, whatever it is called."),
    (Kind::WideGuest, "wide_guest", "Guest with wide access",
        "A guest or external user sees a great many items."),
    (Kind::OpenedWider, "opened_wider", "Opened much wider",
        "Far more people can open an item than at the last review."),
    (Kind::OpenToEdit, "open_to_edit", "Open to editing",
        "Many people or outsiders can edit an item that the assistants of privileged people read."),
    (Kind::CopiedPassage, "copied_passage", "Copied passage",
        "Twelve or more words of a sensitive item recur in one that more people see."),
    (Kind::RewordedCopy, "reworded_copy", "Reworded copy",
        "A model finds part of a sensitive item, in other words, in one that more people see."),
    (Kind::WiderThanFolder, "wider_than_folder", "Wider than its folder",
        "An item or a folder is granted to more people than the folder that holds it."),
    (Kind::UnusualAccess, "unusual_access", "Unlike their peers",
        "A person sees far more than nearly everyone in their department."),
    (Kind::DeactivatedGrant, "deactivated_grant", "Deactivated users",
        "Grants name users who are not active, and would work again with the account."),
    (Kind::Wildcard, "wildcard", "Opened by a wildcard",
        "A policy grants something to everyone of a type."),
    (Kind::UnheldRelation, "unheld_relation", "Held by nobody",
        "Nobody has one of a policy's relations or actions on any object of a type."),
    (Kind::IdleRule, "idle_rule", "Rule that decides nothing",
        "No cell of any action would change without a part of a policy."),
    (Kind::NoRules, "no_rules", "No rules",
        "An item has no rules. Nobody sees it here, but many systems show it to everyone."),
    (Kind::NoReaders, "no_readers", "No readers",
        "An item has rules and is in force, and no active user can read it."),
    (Kind::UnknownPermissions, "unknown_permissions", "Unknown permissions",
        "A record is in error or information is missing, so nobody can tell who has access."),
    (Kind::DeadDeny, "dead_deny", "Deny that matches nobody",
        "A deny keeps nobody out, so whoever it was meant for may be getting in."),
    (Kind::DeadGrant, "dead_grant", "Grants that match nobody",
        "Grants name nobody today, and will admit whoever takes those names."),
    (Kind::GroupCycle, "group_cycle", "Group cycle",
        "Groups contain one another, and so share all their members."),
    (Kind::ChunkMismatch, "chunk_mismatch", "Chunks unlike their document",
        "A chunk's tenant, revision or text is not that of its document."),
    (Kind::AddressesAi, "addresses_ai", "Text that addresses an AI",
        "Text reads like an instruction to an assistant. A heuristic: it misses some and flags some wrongly."),
];

impl Kind {
    pub fn all() -> [Self; KINDS.len()] {
        KINDS.map(|(kind, ..)| kind)
    }

    /// The id of the finding of this kind that has this cause.
    pub(super) fn id_for(self, cause: &str) -> String {
        format!("{}-{}", self.name().replace('_', "-"), hash::short(cause, 12))
    }

    /// Whether it says that sensitive items are open to the wrong people.
    pub fn exposes_sensitive_items(self) -> bool {
        matches!(self, Self::CompanyWide | Self::BeyondNeed | Self::Outsiders | Self::ByLink)
    }

    /// Whether it says that its items are open to the wrong people, sensitive or not.
    pub(super) fn exposes_items(self) -> bool {
        self.exposes_sensitive_items()
            || matches!(
                self,
                Self::PublicLink
                    | Self::OpenedWider
                    | Self::WiderThanFolder
                    | Self::CopiedPassage
                    | Self::RewordedCopy
            )
    }

    /// The name that scripts see.
    pub fn name(self) -> &'static str {
        KINDS[self as usize].1
    }

    pub fn label(self) -> &'static str {
        KINDS[self as usize].2
    }

    /// One sentence that says when it applies.
    pub fn meaning(self) -> &'static str {
        KINDS[self as usize].3
    }
}

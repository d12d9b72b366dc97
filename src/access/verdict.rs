//! The verdict table.

use serde::Serialize;

/// A row of the verdict table. The first row that applies is the verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    Inactive,
    Unresolved,
    Tenant,
    Deleted,
    Unpublished,
    Revision,
    Department,
    Deny,
    Confidential,
    Unlabelled,
    NotGranted,
    LinkOnly,
    Region,
    NotInForce,
    Expired,
    Visible,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Visible,
    Denied,
    /// Neither yes nor no. Never visible.
    Unknown,
    LinkOnly,
    OutOfScope,
}

impl Verdict {
    pub const COUNT: usize = 16;

    pub const ALL: [Self; Self::COUNT] = [
        Self::Inactive,
        Self::Unresolved,
        Self::Tenant,
        Self::Deleted,
        Self::Unpublished,
        Self::Revision,
        Self::Department,
        Self::Deny,
        Self::Confidential,
        Self::Unlabelled,
        Self::NotGranted,
        Self::LinkOnly,
        Self::Region,
        Self::NotInForce,
        Self::Expired,
        Self::Visible,
    ];

    pub fn outcome(self) -> Outcome {
        match self {
            Self::Visible => Outcome::Visible,
            Self::Unresolved => Outcome::Unknown,
            Self::LinkOnly => Outcome::LinkOnly,
            Self::Region | Self::NotInForce | Self::Expired => Outcome::OutOfScope,
            _ => Outcome::Denied,
        }
    }

    /// The name that scripts see: `visible`, or the reason.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// Why the item is not visible, if it is not.
    pub fn reason(self) -> Option<&'static str> {
        (self != Self::Visible).then(|| self.name())
    }

    /// A few words, for a legend.
    pub fn label(self) -> &'static str {
        self.words().1
    }

    /// One sentence that says when it applies.
    pub fn meaning(self) -> &'static str {
        self.words().2
    }

    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Inactive => ("inactive", "Inactive", "The user is not active."),
            Self::Unresolved => (
                "unresolved",
                "Unresolved",
                "A record is in error, or missing information could change the outcome.",
            ),
            Self::Tenant => ("tenant", "Other tenant", "The item belongs to another tenant."),
            Self::Deleted => ("deleted", "Deleted", "The chunk is deleted."),
            Self::Unpublished => ("unpublished", "Unpublished", "The chunk is not published."),
            Self::Revision => {
                ("revision", "Wrong revision", "The chunk is not of the published revision.")
            }
            Self::Department => {
                ("department", "Other department", "The chunk belongs to another department.")
            }
            Self::Deny => ("deny", "Denied", "A deny entry matches, which beats any grant."),
            Self::Confidential => (
                "confidential",
                "No clearance",
                "The item is confidential and the user has no clearance.",
            ),
            Self::Unlabelled => {
                ("unlabelled", "No rules", "The item has no rules, so nobody sees it.")
            }
            Self::NotGranted => ("not_granted", "Not granted", "No live grant matches."),
            Self::LinkOnly => {
                ("link_only", "Link only", "It opens by link and never turns up in search.")
            }
            Self::Region => ("region", "Other region", "The item is for another region."),
            Self::NotInForce => {
                ("not_in_force", "Not yet in force", "The item takes effect later.")
            }
            Self::Expired => ("expired", "Expired", "The item has expired."),
            Self::Visible => ("visible", "Visible", "The user sees the item."),
        }
    }
}

impl Outcome {
    pub fn label(self) -> &'static str {
        match self {
            Self::Visible => "visible",
            Self::Denied => "denied",
            Self::Unknown => "unknown",
            Self::LinkOnly => "link only",
            Self::OutOfScope => "out of scope",
        }
    }
}

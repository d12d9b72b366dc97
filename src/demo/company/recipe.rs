//! The size and shape of a made-up company.

/// What to generate.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Company {
    pub users: usize,
    /// Items. Folders come on top, about one for every ten.
    pub docs: usize,
    pub seed: u64,
    /// Every document has its own list, in place of one in five.
    pub own_lists: bool,
    /// Adds a nested group with this many members, and users to fill it.
    pub huge_group: usize,
    /// Adds a chain of nested groups and a chain of folders, each this deep.
    pub chain: usize,
    /// Adds a few users and items that hold one mistake for each kind of finding.
    pub mistakes: bool,
    /// Documents have titles and permissions alone.
    pub no_text: bool,
}

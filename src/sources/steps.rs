//! How a change of permissions is made in each source's own interface.

use crate::model::Grant;

/// A kind of change that a review may ask for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Change {
    RemoveGrant,
    RemoveLink,
    /// Narrow an item that gets its readers from above.
    Restrict,
    RemoveMember,
    MakeReadOnly,
}

/// By [`Change`], with `None` where the source has no way to make it.
type Steps = [Option<&'static str>; 5];

const ANY_SOURCE: Steps = [
    Some("Open its permissions and remove the entry."),
    Some("Open its sharing settings and delete the link."),
    Some("Give it permissions of its own, or move it to a closed folder."),
    Some("Open the group in your directory and remove the member."),
    Some("Open its permissions and change the entry from writing to reading."),
];

/// Each with the words by which an item's `source` names it.
#[rustfmt::skip]
const SOURCES: [(&[&str], Steps); 7] = [
    (&["microsoft", "sharepoint", "onedrive"], [
        Some("Select it, choose Manage access, and remove the person or group. If it inherits them, first choose Advanced settings and Stop inheriting permissions."),
        Some("Select it, choose Manage access, open Links, and delete the link."),
        Some("Select it, choose Manage access, Advanced settings and Stop inheriting permissions, and keep only that group."),
        Some("Open the group in the Microsoft Entra admin center, or the site's permissions for a SharePoint group, and remove the member."),
        Some("Select it, choose Manage access, and change Can edit to Can view."),
    ]),
    (&["drive"], [
        Some("Choose Share, and beside the person or group choose Remove access. If a folder passes it down, move the item out of that folder or limit access to it."),
        Some("Choose Share, and set General access to Restricted."),
        Some("Move it to a folder with limited access that only that group can open."),
        Some("Open the group in the Google Admin console and remove the member."),
        Some("Choose Share, and change Editor to Viewer."),
    ]),
    (&["confluence"], [
        Some("Open the page's restrictions, or the space's permissions, and remove the person or group."),
        Some("Open Share on the page and turn off its public link."),
        Some("Open the page's restrictions, and let only that group view it."),
        Some("Open the group in Atlassian Administration and remove the member."),
        Some("Open the page's restrictions, and let only its authors edit it."),
    ]),
    (&["jira"], [
        Some("Remove the person or group from the issue, its security level or the project's permission scheme."),
        Some("Remove Public from Browse projects in the permission scheme."),
        Some("Give the issue a security level that holds only that group."),
        Some("Open the project's people, or the group in Atlassian Administration, and remove the member."),
        Some("Narrow Edit issues and Add comments in the permission scheme."),
    ]),
    (&["slack"], [
        Some("Open the channel's settings and change it to a private channel."),
        Some("Open the file's menu and revoke its external link."),
        None,
        Some("Open the channel's members and remove the person."),
        Some("Open the channel's settings and limit its posting permissions."),
    ]),
    (&["salesforce"], [
        Some("Open the record's Sharing and delete the share, or narrow the sharing rule in Setup."),
        None,
        None,
        Some("Open the public group or permission set in Setup and remove the member."),
        Some("Change the share from Read/Write to Read Only."),
    ]),
    (&["postgres"], [
        Some("Change the row-level security policy, or the row that it reads."),
        None,
        None,
        Some("Run REVOKE to take the role from the member."),
        Some("Run REVOKE for INSERT and UPDATE on the table."),
    ]),
];

impl Change {
    /// How to make it in `source`, or `None` if that cannot express it.
    pub fn steps(self, source: Option<&str>) -> Option<&'static str> {
        let source = source.unwrap_or_default().to_lowercase();
        let known = SOURCES.iter().find(|(words, _)| words.iter().any(|it| source.contains(it)));
        known.map_or(&ANY_SOURCE, |(_, steps)| steps)[self as usize]
    }

    /// What takes `grant` away. Nothing takes an item from its owner, or from those whom a source
    /// lets in by their position.
    pub fn removing(grant: &Grant) -> Option<Self> {
        const BUILT_IN: [&str; 4] = ["owner", "role hierarchy", "reporter", "reads the whole site"];
        let note = grant.note.as_deref().unwrap_or_default();
        match grant.link_only || grant.public {
            _ if BUILT_IN.iter().any(|it| note.starts_with(it)) => None,
            true => Some(Self::RemoveLink),
            false => Some(Self::RemoveGrant),
        }
    }
}

/// Whether a reader made the group up to stand for something, so that nobody can edit its members.
pub fn is_implied_group(id: &str) -> bool {
    id.starts_with('(') || id.contains(":(")
}

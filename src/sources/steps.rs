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

/// How the notes start of the grants that are no entry in a list of permissions.
const BY_POSITION: [&str; 4] = ["owner", "role hierarchy", "reporter", "reads the whole site"];
const BY_TAKING_PART: [&str; 4] =
    ["joined the channel", "private channel", "direct message", GENERAL_CHANNEL];
pub const PUBLIC_CHANNEL: &str = "public channel";
pub const GENERAL_CHANNEL: &str = "public channel that nobody can leave";

/// The words by which an item's `source` names it, and the prefixes of the groups that it can grant.
const GROUP_HOMES: [(&[&str], &[&str]); 7] = [
    (&["microsoft", "sharepoint", "onedrive"], &["m365", "entra", "sharepoint"]),
    (&["drive"], &["drive"]),
    (&["windows"], &["ad", "ldap", "windows"]),
    (&["confluence"], &["confluence", "jira"]),
    (&["jira"], &["jira", "confluence"]),
    (&["salesforce"], &["salesforce"]),
    (&["slack"], &[]),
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
        match grant.link_only || grant.public {
            _ if is_noted(grant, &BY_POSITION) || is_noted(grant, &BY_TAKING_PART) => None,
            true => Some(Self::RemoveLink),
            false => Some(Self::RemoveGrant),
        }
    }
}

/// Whether a reader made the group up to stand for something, so that nobody can edit its members.
pub fn is_implied_group(id: &str) -> bool {
    id.starts_with('(') || id.contains(":(")
}

/// Whether an item of `source` can be granted to the group. One of another system cannot.
pub fn can_be_granted(group: &str, source: Option<&str>) -> bool {
    let source = source.unwrap_or_default().to_lowercase();
    let own = GROUP_HOMES.iter().find(|(words, _)| words.iter().any(|it| source.contains(it)));
    let is_a_system = |prefix: &&str| {
        ["okta", "scim", "slack"].contains(prefix)
            || GROUP_HOMES.iter().any(|it| it.1.contains(prefix))
    };
    let home = group.split_once(':').map(|(prefix, _)| prefix).filter(is_a_system);
    !is_implied_group(group) && own.zip(home).is_none_or(|((_, own), home)| own.contains(&home))
}

/// Whether people add posts to the items of `source`, and cannot change what others wrote.
pub fn is_chat(source: Option<&str>) -> bool {
    source.is_some_and(|it| it.to_lowercase().contains("slack"))
}

pub fn opens_a_channel(grant: &Grant) -> bool {
    is_noted(grant, &[PUBLIC_CHANNEL])
}

/// What to do about a grant that its source has no way to revoke.
pub fn in_place_of_revoking(grant: &Grant) -> Option<&'static str> {
    let advice: [(&[&str], _); 4] = [
        (
            &[GENERAL_CHANNEL],
            "Delete the message, and post it in a private channel if it is needed.",
        ),
        (&[PUBLIC_CHANNEL], "Delete the message, or make the channel private."),
        (&BY_TAKING_PART, "Delete the message, or remove those who do not need the conversation."),
        (&BY_POSITION, "That access comes with their position, so move the item or hand it over."),
    ];
    advice.into_iter().find(|(notes, _)| is_noted(grant, notes)).map(|(_, advice)| advice)
}

fn is_noted(grant: &Grant, starts: &[&str]) -> bool {
    grant.note.as_ref().is_some_and(|note| starts.iter().any(|it| note.starts_with(it)))
}

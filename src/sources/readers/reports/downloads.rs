//! What to download from each system, and how. Remedies and the Data screen both speak from here.

use serde::Serialize;

use super::forms::Form;
use crate::model::import::ImportReport;

#[derive(Serialize)]
pub struct System {
    pub name: &'static str,
    /// The first is enough for a matrix, where the system has items. The others close its gaps.
    pub downloads: &'static [Download],
}

#[derive(Serialize)]
pub struct Download {
    /// Reads after "Add".
    pub what: &'static str,
    pub how: &'static str,
    pub command: Option<&'static str>,
    /// It has arrived when a file of one of these kinds was read, into this source or any (`""`).
    #[serde(skip)]
    read_as: &'static [(&'static str, &'static str)],
}

pub const SYSTEMS: &[System] = &[
    System { name: "Microsoft 365", downloads: &[SHARING, ENTRA_USERS, ENTRA_MEMBERS] },
    System {
        name: "Google Drive",
        downloads: &[DRIVE_FILES, GOOGLE_USERS, GOOGLE_MEMBERS, SHARED_DRIVES, SHARED_DRIVE_FILES],
    },
    System { name: "Windows shares", downloads: &[SHARE, WINDOWS_USERS, WINDOWS_MEMBERS] },
    System { name: "Slack", downloads: &[SLACK_EXPORT, SLACK_MEMBERS] },
    System { name: "Okta", downloads: &[OKTA_MEMBERS, OKTA_USERS] },
    System { name: "Atlassian", downloads: &[ATLASSIAN_USERS] },
    System { name: "A spreadsheet", downloads: &[FOLDERS, MEMBERS] },
];

const MEMBER_SHEET: (&str, &str) = ("", Form::Members.name());
pub const SHARED_DRIVE_FILE_LIST: &str = "file list with items of shared drives";
const LDIF: (&str, &str) = ("", "LDIF export");

pub const SHARING: Download = Download {
    what: "each site's sharing report",
    how: "In the site, open Settings > Site usage, and under Shared with external users choose Run report. In OneDrive it is Settings > More settings > Run sharing report.",
    command: None,
    read_as: &[
        ("", Form::Sharing.name()),
        ("", Form::PnpAudit.name()),
        ("", Form::PnpReport.name()),
    ],
};
pub const ENTRA_USERS: Download = Download {
    what: "the list of users from Entra",
    how: "In the Entra admin center, open Users > All users, clear any filter, and choose Download users.",
    command: None,
    read_as: &[("", Form::EntraUsers.name()), ("m365", "user list")],
};
pub const ENTRA_MEMBERS: Download = Download {
    what: "the members of each group from Entra",
    how: "In the Entra admin center, open Groups > the group > Members > Bulk operations > Download members, and put the group's name in the file's name.",
    command: None,
    read_as: &[("", Form::EntraMembers.name()), ("entra", Form::Members.name())],
};
pub const DRIVE_FILES: Download = Download {
    what: "the list of Drive files",
    how: "Run this where GAM is set up.",
    command: Some(
        "gam redirect csv files.csv all users print filelist fields id,name,mimetype,parents,owners,driveid,permissions",
    ),
    read_as: &[("drive", "file list")],
};
pub const GOOGLE_USERS: Download = Download {
    what: "the list of Google users",
    how: "In the Admin console, open Directory > Users > Download users, or use GAM.",
    command: Some("gam redirect csv users.csv print users fields name,suspended,archived,aliases"),
    read_as: &[("drive", "user list")],
};
pub const GOOGLE_MEMBERS: Download = Download {
    what: "the members of Google groups",
    how: "In the Admin console, open a group's Members > Download members, or list them all with GAM.",
    command: Some("gam redirect csv members.csv print group-members"),
    read_as: &[("drive", "member list")],
};
pub const SHARED_DRIVES: Download = Download {
    what: "the shared drives and their members",
    how: "Only if you use shared drives.",
    command: Some(
        "gam redirect csv drives.csv print shareddrives; gam redirect csv drive-members.csv print shareddriveacls oneitemperrow",
    ),
    read_as: &[("drive", "shared drive list")],
};
pub const SHARED_DRIVE_FILES: Download = Download {
    what: "the files of the shared drives",
    how: "GAM's list of files has only what users own, so run this too if you use shared drives.",
    command: Some(
        r#"gam redirect csv organizers.csv print shareddriveorganizers; gam redirect csv drive-files.csv multiprocess csv organizers.csv matchfield organizers "@" gam user "~organizers" print filelist select shareddriveid "~id" fields id,name,mimetype,parents,driveid,permissions,hasaugmentedpermissions,inheritedpermissionsdisabled"#,
    ),
    read_as: &[("drive", SHARED_DRIVE_FILE_LIST)],
};
pub const SHARE: Download = Download {
    what: "the share's permissions",
    how: "Run this in PowerShell as an administrator, with your share's folder.",
    command: Some(r"icacls D:\Share /T /C > share.txt"),
    read_as: &[("", Form::Icacls.name()), ("", Form::GetAcl.name())],
};
pub const WINDOWS_USERS: Download = Download {
    what: "the list of users from Active Directory",
    how: "An LDIF export has them, and the groups too. Or run this in PowerShell.",
    command: Some("Get-ADUser -Filter * -Properties mail | Export-Csv ad-users.csv -Encoding UTF8"),
    read_as: &[("", Form::WindowsUsers.name()), LDIF],
};
pub const WINDOWS_MEMBERS: Download = Download {
    what: "the members of Active Directory's groups",
    how: "An empty group needs a row with no member, which this writes. Run it in PowerShell.",
    command: Some(
        "Get-ADGroup -Filter * -Properties member | % { $g = $_.SamAccountName; $(if (!$_.member -and $_.SID -notlike '*-513') { '' }; Get-ADGroupMember $_) | select @{n='Group';e={$g}},SamAccountName,objectClass } | Export-Csv ad-members.csv -Encoding UTF8",
    ),
    read_as: &[("ad", Form::Members.name()), LDIF],
};
pub const SLACK_EXPORT: Download = Download {
    what: "the workspace's export",
    how: "Open Tools & settings > Workspace settings > Import/Export Data > Export. Leave it zipped.",
    command: None,
    read_as: &[("slack", "conversation list")],
};
pub const SLACK_MEMBERS: Download = Download {
    what: "Slack's list of members",
    how: "Open Tools & settings > Manage members > Export full member list. Its addresses join accounts to people.",
    command: None,
    read_as: &[("", Form::SlackMembers.name())],
};
pub const OKTA_MEMBERS: Download = Download {
    what: "Okta's group membership report",
    how: "In the Admin Console, open Reports > Reports > Group membership, clear any filter, and choose CSV Export.",
    command: None,
    read_as: &[("okta", Form::Members.name()), ("members", Form::Members.name())],
};
pub const OKTA_USERS: Download = Download {
    what: "Okta's list of users",
    how: "In the Admin Console, open Reports > Reports > User accounts, and choose CSV Export.",
    command: None,
    read_as: &[("", Form::OktaUsers.name())],
};
pub const ATLASSIAN_USERS: Download = Download {
    what: "Atlassian's list of users",
    how: "In Atlassian Administration, open Directory > Users > Export users. It joins accounts to people; pages and issues need a sign-in.",
    command: None,
    read_as: &[("", Form::AtlassianUsers.name())],
};
pub const FOLDERS: Download = Download {
    what: "a sheet of permissions",
    how: "Give it the columns Folder, Group and Permission, and a row for each grant.",
    command: None,
    read_as: &[("", Form::Folders.name()), ("", "table of who has what")],
};
pub const MEMBERS: Download = Download {
    what: "a sheet of members",
    how: "Give it the columns Group and Member, and a row for each member. For an empty group, leave Member blank.",
    command: None,
    read_as: &[MEMBER_SHEET],
};

impl System {
    /// Whether the import holds what this system starts with.
    pub fn is_in(&self, report: &ImportReport) -> bool {
        self.downloads.first().is_some_and(|first| first.is_in(report))
    }
}

impl Download {
    pub fn is_in(&self, report: &ImportReport) -> bool {
        self.read_as.iter().any(|&(id, kind)| {
            let mut sources = report.sources.iter().filter(|it| id.is_empty() || it.id == id);
            sources.any(|source| source.recognised.contains_key(kind))
        })
    }

    /// The sentences of a gap that this download closes.
    pub fn remedy(&self) -> String {
        format!("Add {}.", self.request())
    }

    /// The same, to stand between "Add" and a full stop.
    pub fn request(&self) -> String {
        let command = self.command.map(|command| format!(": `{command}`")).unwrap_or_default();
        format!("{}. {}{command}", self.what, self.how.trim_end_matches('.'))
    }
}

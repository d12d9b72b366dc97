//! The rows of SharePoint's three reports, in one form.

use super::super::items;
use super::super::notes::Notes;
use super::super::table::{Line, Table, key};
use crate::model::{Name, Origin};
use crate::sources::table::{Subject, boolean};

pub struct ReportRow<'a> {
    pub path: String,
    pub who: Who<'a>,
    pub levels: &'a str,
    /// The sharing link or site group that it comes through.
    pub through: Option<&'a str>,
    pub label: &'a str,
    pub origin: Origin,
    pub doubt: Option<String>,
}

pub enum Who<'a> {
    One(Named<'a>),
    /// Names with separators between them.
    Several(&'a str),
    /// They read everything in the site.
    SiteAdmins(&'a str),
    /// One member of the site group that the entry comes through.
    Member(Named<'a>),
    Link(LinkAudience),
    /// Whoever reads the item above.
    Inherited,
}

#[derive(Clone, Copy, Default)]
pub struct Named<'a> {
    pub title: &'a str,
    /// An address or a claim.
    pub login: &'a str,
    pub kind: Kind,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    Staff,
    Guest,
    Person,
    DirectoryGroup,
    SiteGroup,
    #[default]
    Unsaid,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LinkAudience {
    Anyone,
    Organisation,
    /// Only the people who are named beside it.
    Named,
    Unknown,
}

/// `sites/hr`, or nothing for the root site.
pub fn site_of(path: &str) -> Name {
    let path = items::key(path);
    match path.split('/').collect::<Vec<_>>()[..] {
        [top @ ("sites" | "teams" | "personal"), site, ..] => format!("{top}/{site}").into(),
        _ => Name::default(),
    }
}

/// The report of a site's usage page.
pub fn of_sharing_report<'a>(table: &'a Table, notes: &mut Notes) -> Vec<ReportRow<'a>> {
    const TITLES: [&str; 9] = [
        "resourcepath",
        "itemtype",
        "permission",
        "username",
        "useremail",
        "userorgrouptype",
        "linkid",
        "linktype",
        "accessvialinkid",
    ];
    // The titles follow the site's language, and the order does not.
    let is_translated = !table.header.has(TITLES[0]) && table.titles.len() == TITLES.len();
    let [path, _, levels, title, login, kind, link, scope, via] = std::array::from_fn(|at| {
        if is_translated { table.column_at(at) } else { table.column(TITLES[at]) }
    });
    let entry = |line: Line<'a>| {
        let named = Named {
            title: line.get(title),
            login: line.get(login),
            kind: Kind::of(line.get(kind)),
        };
        let is_link = key(named.title).starts_with("sharinglink")
            || (!line.get(link).is_empty() && named.login.is_empty() && line.get(via).is_empty());
        let who =
            if is_link { Who::Link(LinkAudience::of(line.get(scope))) } else { Who::One(named) };
        let through = (!line.get(via).is_empty()).then_some("a sharing link");
        ReportRow { through, ..ReportRow::new(line.get(path).into(), who, line.get(levels), line) }
    };
    table.lines(Subject::Items, "", notes).into_iter().map(entry).collect()
}

/// The report of PnP's permission audit, which has a row for each member of a site's groups.
pub fn of_audit<'a>(table: &'a Table, notes: &mut Notes) -> Vec<ReportRow<'a>> {
    let [site, path, label, kind, title, login, parent, levels] = [
        "siteurl",
        "relativeurl",
        "sensitivitylabel",
        "membertype",
        "membername",
        "memberloginname",
        "parentgroup",
        "roles",
    ]
    .map(|it| table.column(it));
    let mut entries = Vec::new();
    for line in table.lines(Subject::Items, "sitetitle type listtitle", notes) {
        let path = full_address(line.get(site), line.get(path));
        let (levels, label, parent) = (line.get(levels), line.get(label), line.get(parent));
        let named = Named { title: line.get(title), login: line.get(login), kind: Kind::Unsaid };
        let (who, through) = match &*key(line.get(kind)) {
            "sharinglinks" if named.login.is_empty() => {
                (Who::Link(LinkAudience::of(named.title)), None)
            }
            "sharinglinks" => {
                entries.push(ReportRow::beside(
                    &path,
                    Who::Link(LinkAudience::of_group(parent)),
                    levels,
                    &line,
                ));
                (Who::One(named), Some("a sharing link"))
            }
            "groupmember" => (Who::Member(named), Some(parent)),
            "group" | "sharepointgroup" => {
                (Who::One(Named { kind: Kind::SiteGroup, ..named }), None)
            }
            _ => (Who::One(named), None),
        };
        entries.push(ReportRow { through, label, ..ReportRow::new(path, who, levels, line) });
    }
    entries
}

/// The report of the widely copied PnP script, which lists a site group's members in one cell.
pub fn of_pnp_report<'a>(table: &'a Table, notes: &mut Notes) -> Vec<ReportRow<'a>> {
    let [path, unique, users, address, kind, levels, through] = [
        "url",
        "hasuniquepermissions",
        "users user",
        "email useremail loginname",
        "type",
        "permissions permission",
        "grantedthrough",
    ]
    .map(|it| table.column(it));
    let mut entries = Vec::new();
    for line in table.lines(Subject::Items, "object title", notes) {
        let (path, users, levels) = (line.get(path), line.get(users), line.get(levels));
        let group = line.get(through).split_once(':').map(|(_, group)| group.trim());
        let (who, through) = match group {
            _ if key(line.get(kind)).starts_with("sitecollectionadmin") => {
                (Who::SiteAdmins(users), None)
            }
            Some(link) if link.starts_with("SharingLinks.") => {
                entries.push(ReportRow::beside(
                    path,
                    Who::Link(LinkAudience::of_group(link)),
                    levels,
                    &line,
                ));
                (Who::Several(users), Some("a sharing link"))
            }
            Some(group) => (Who::Several(users), Some(group)),
            None if users.is_empty() && boolean(line.get(unique)) == Some(false) => {
                (Who::Inherited, None)
            }
            None if users.contains(';') || users.matches('@').count() > 1 => {
                (Who::Several(users), None)
            }
            None => {
                let kind = Kind::of(line.get(kind));
                (Who::One(Named { title: users, login: line.get(address), kind }), None)
            }
        };
        entries.push(ReportRow { through, ..ReportRow::new(path.into(), who, levels, line) });
    }
    entries
}

fn full_address(site: &str, path: &str) -> String {
    let host_end = site.match_indices('/').nth(2).map_or(site.len(), |(at, _)| at);
    match path {
        "" => site.into(),
        _ if path.starts_with('/') => format!("{}{path}", &site[..host_end]),
        _ if path.contains("://") => path.into(),
        _ => format!("{}/{path}", site.trim_end_matches('/')),
    }
}

impl<'a> ReportRow<'a> {
    fn new(path: String, who: Who<'a>, levels: &'a str, line: Line) -> Self {
        Self { path, who, levels, through: None, label: "", origin: line.origin, doubt: line.doubt }
    }

    /// A second entry from the same row.
    fn beside(path: &str, who: Who<'a>, levels: &'a str, line: &Line) -> Self {
        let (origin, doubt) = (line.origin.clone(), line.doubt.clone());
        Self { path: path.into(), who, levels, through: None, label: "", origin, doubt }
    }
}

impl Kind {
    fn of(written: &str) -> Self {
        match &*key(written) {
            "internal" | "member" | "intern" | "interne" | "interno" => Self::Staff,
            "external" | "guest" | "extern" | "externe" | "externo" | "gast" => Self::Guest,
            "user" => Self::Person,
            kind if kind.contains("sharepoint") => Self::SiteGroup,
            kind if kind.contains("gr") || kind == "distributionlist" => Self::DirectoryGroup,
            _ => Self::Unsaid,
        }
    }
}

impl LinkAudience {
    fn of(written: &str) -> Self {
        let written = key(written);
        let says = |words: &[&str]| words.iter().any(|word| written.contains(word));
        if says(&["organi", "company"]) {
            Self::Organisation
        } else if says(&["anonym", "anyone", "jeder"]) {
            Self::Anyone
        } else if says(&["specific", "users", "direct", "existing", "bestimmte"]) {
            Self::Named
        } else {
            Self::Unknown
        }
    }

    /// From the name of a link's own group: `SharingLinks.<item>.OrganizationView.<link>`.
    fn of_group(title: &str) -> Self {
        match title.split('.').nth(2).unwrap_or_default() {
            "Flexible" => Self::Named,
            kind => Self::of(kind),
        }
    }
}

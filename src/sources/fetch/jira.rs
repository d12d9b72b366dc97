//! Jira Cloud, through an admin's API token.

use std::collections::BTreeSet;

use serde_json::Value;

use super::ask_reader;
use super::error::FetchError;
use super::fetcher::{Collector, Fetcher};
use super::paging::{
    Cursor, Following, HIDDEN, Pager, WantedList, elements, escaped, file_name, list_in, one_reply,
    text_of,
};
use super::secret::basic;
use super::session::{Caller, HttpSession};
use super::settings::FetchSettings;

const API: &str = "/rest/api/3";
const FIELDS: &str =
    "summary,project,issuetype,parent,security,issuerestriction,reporter,assignee,comment,updated";
/// The kinds of field that share a request in a service desk's portal.
const SHARING: [&str; 2] = [":sd-request-participants", ":sd-customer-organizations"];

pub struct Jira(Caller);

struct Project {
    key: String,
    is_team_managed: bool,
}

impl Jira {
    pub fn new(settings: &FetchSettings) -> Result<Self, FetchError> {
        let authorization = basic(settings.user(), settings.secret()?.token());
        let caller = Caller::new(settings.atlassian_site()? + API);
        Ok(Self(caller.secret_header("Authorization", authorization)))
    }

    fn wanted(&self, what: &str, file: &str, path: &str, pager: Pager) -> WantedList {
        WantedList::new(what, file, self.0.url(path), pager)
    }

    fn fetch_people(&self, fetcher: &Fetcher) -> Result<(), FetchError> {
        let lists: [(_, _, _, Pager); 3] = [
            ("the users", "users.json", "/users/search?maxResults=1000", next_of_users),
            ("the groups", "groups.json", "/group/bulk?maxResults=100", next_page),
            ("who has a licence", "applicationroles.json", "/applicationrole", one_reply),
        ];
        fetcher.each("Listing users and groups", &lists, |&(what, file, path, pager)| {
            fetcher.list(&self.0, &self.wanted(what, file, path, pager))
        })?;
        let group = |it: &Value| text_of(&it["groupId"]).zip(text_of(&it["name"]));
        let groups = fetcher.picked("groups.json", "/values", group)?;
        fetcher.each("Listing each group's members", &groups, |(id, name)| {
            let path = format!(
                "/group/member?groupId={}&includeInactiveUsers=true&maxResults=50",
                escaped(id)
            );
            let (what, file) =
                (format!("the members of {name}"), format!("members/{}.json", file_name(id)));
            fetcher.list(&self.0, &self.wanted(&what, &file, &path, next_page))
        })?;
        Ok(())
    }

    /// Saves a project's scheme, roles and security levels. Gives the fields that they name.
    fn fetch_rules(&self, fetcher: &Fetcher, project: &Project) -> Result<Vec<String>, FetchError> {
        let (key, name) = (&project.key, file_name(&project.key));
        let one = |what: &str, file: &str, path: &str| {
            let path = format!("/project/{}/{path}", escaped(key));
            self.wanted(&format!("{what} of the project {key}"), file, &path, one_reply)
        };
        let scheme = format!("schemes/{name}.json");
        fetcher.list(
            &self.0,
            &one("the permission scheme", &scheme, "permissionscheme?expand=permissions"),
        )?;
        let mut fields = fetcher.picked(&scheme, "/permissions", field_of)?;

        let roles = format!("{HIDDEN}/roles/{name}.json");
        fetcher.list(&self.0, &one("the roles", &roles, "role"))?;
        for (role, address) in fetcher.reply(&roles)?.as_object().into_iter().flatten() {
            let id = address.as_str().and_then(|it| it.rsplit('/').next()).unwrap_or_default();
            let (file, path) =
                (format!("roles/{name}/{}.json", file_name(id)), format!("role/{}", escaped(id)));
            fetcher.list(&self.0, &one(&format!("the role {role}"), &file, &path))?;
        }

        let levels = format!("{HIDDEN}/levels/{name}.json");
        if !project.is_team_managed {
            fetcher.list_if_there(
                &self.0,
                &one("the security levels", &levels, "issuesecuritylevelscheme"),
            )?;
        }
        let levels = fetcher.reply(&levels)?;
        let Some(id) = text_of(&levels["id"]) else { return Ok(fields) };
        let members = format!("security/{}.json", file_name(&id));
        let path = format!("/issuesecurityschemes/{}/members?maxResults=50", escaped(&id));
        let what = format!("the members of the security scheme {id}");
        fetcher.list(&self.0, &self.wanted(&what, &members, &path, next_page))?;
        fields.extend(fetcher.picked(&members, "/values", field_of)?);

        let own = format!("{HIDDEN}/own-levels/{name}.json");
        fetcher.list(&self.0, &one("this account's security levels", &own, "securitylevel"))?;
        let own = fetcher.picked(&own, "/levels", |it| text_of(&it["id"]))?;
        for level in elements(&levels["levels"]) {
            if text_of(&level["id"]).is_none_or(|id| !own.contains(&id)) {
                fetcher.gap(
                    &format!("the issues of {key} at the security level {}", level["name"].as_str().unwrap_or_default()),
                    "this account is not known to be in that level",
                    "Add the account to the level, give it Set issue security in the project, and fetch again.",
                );
            }
        }
        Ok(fields)
    }

    fn fetch_issues(&self, fetcher: &Fetcher, key: &str, fields: &str) -> Result<(), FetchError> {
        let (what, name) = (format!("the issues of the project {key}"), file_name(key));
        // A search by someone who may not browse finds nothing, and does not fail.
        let rights = format!("{HIDDEN}/rights/{name}.json");
        let path =
            format!("/mypermissions?permissions=BROWSE_PROJECTS&projectKey={}", escaped(key));
        if !fetcher.list(&self.0, &self.wanted(&what, &rights, &path, one_reply))? {
            return Ok(());
        }
        if fetcher.reply(&rights)?["permissions"]["BROWSE_PROJECTS"]["havePermission"] != true {
            let remedy = "Give the account Browse projects there, and fetch again.";
            fetcher.gap(&what, "this account may not browse it", remedy);
            return Ok(());
        }
        let file = format!("issues/{name}.json");
        let jql = escaped(&format!("project=\"{key}\" order by key"));
        let path = format!("/search/jql?jql={jql}&maxResults=100&expand=names&fields={fields}");
        let dropped: &[&str] = match fetcher.settings.text {
            true => &[],
            false => &["issues.fields.comment.comments.body", "comments.body"],
        };
        fetcher.list(
            &self.0,
            &WantedList { dropped, ..self.wanted(&what, &file, &path, next_of_search) },
        )?;
        for page in fetcher.pages(&file) {
            let part = vec![(file.clone(), page?.to_string().into_bytes())];
            for request in ask_reader::missing(part, "comments") {
                let what = format!("the comments on {}", request.id);
                let file = format!("comments/{}.json", file_name(&request.id));
                let path = format!("{}?maxResults=100", request.path.trim_start_matches(API));
                let wanted = WantedList { dropped, ..self.wanted(&what, &file, &path, next_page) };
                fetcher.list(&self.0, &wanted)?;
            }
        }
        Ok(())
    }
}

impl Collector for Jira {
    fn address(&self) -> String {
        self.0.base.clone()
    }

    fn check(&self, session: &HttpSession) -> Result<(), FetchError> {
        let remedy = "check the address of the token's owner, and the token";
        session.get(&self.0, "/myself").map_err(|error| error.into_refused_sign_in(remedy))?;
        let rights = session.get(&self.0, "/mypermissions?permissions=ADMINISTER,USER_PICKER")?;
        let needed =
            [("ADMINISTER", "Administer Jira"), ("USER_PICKER", "Browse users and groups")];
        let missing =
            needed.iter().filter(|(key, _)| rights["permissions"][*key]["havePermission"] != true);
        let lacks: Vec<_> =
            missing.map(|(_, name)| format!("the global permission {name}")).collect();
        if lacks.is_empty() { Ok(()) } else { Err(FetchError::Lacks(lacks)) }
    }

    fn collect(&self, fetcher: &Fetcher) -> Result<(), FetchError> {
        let only = &fetcher.settings.only;
        let keys: String =
            only.iter().map(|key| format!("&keys={}", escaped(&key.to_uppercase()))).collect();
        let path = format!("/project/search?expand=lead&maxResults=100{keys}");
        fetcher
            .require(&self.0, &self.wanted("the projects", "projects.json", &path, next_page))?;
        let project = |it: &Value| {
            Some(Project { key: text_of(&it["key"])?, is_team_managed: it["simplified"] == true })
        };
        let projects = fetcher.picked("projects.json", "/values", project)?;
        if let Some(key) =
            only.iter().find(|key| !projects.iter().any(|it| it.key.eq_ignore_ascii_case(key)))
        {
            return Err(FetchError::Choice(format!("no project has the key {key:?}")));
        }
        self.fetch_people(fetcher)?;
        let named = fetcher
            .each("Fetching each project's rules", &projects, |it| self.fetch_rules(fetcher, it))?;
        let mut fields: BTreeSet<_> = named.into_iter().flatten().collect();
        let all = format!("{HIDDEN}/fields.json");
        fetcher.list(&self.0, &self.wanted("the list of fields", &all, "/field", one_reply))?;
        fields.extend(fetcher.picked(&all, "", |field| {
            let kind = field["schema"]["custom"].as_str()?;
            text_of(&field["id"]).filter(|_| SHARING.iter().any(|it| kind.ends_with(it)))
        })?);
        fields.extend(fetcher.settings.text.then(|| "description".into()));
        let fields =
            fields.iter().fold(FIELDS.to_owned(), |all, it| format!("{all},{}", escaped(it)));
        fetcher.each("Listing each project's issues", &projects, |it| {
            self.fetch_issues(fetcher, &it.key, &fields)
        })?;
        Ok(())
    }
}

/// The custom field that a grant gives access through.
fn field_of(grant: &Value) -> Option<String> {
    let holder = &grant["holder"];
    let is_field = holder["type"].as_str()?.to_lowercase().ends_with("customfield");
    text_of(&holder["parameter"]).or(text_of(&holder["value"])).filter(|_| is_field)
}

fn next_page(page: &Value, cursor: &Cursor) -> Following {
    let size = list_in(page, "/values").or(list_in(page, "/comments"))?.len() as u64;
    let reached = page["startAt"].as_u64().unwrap_or(0).saturating_add(size);
    let total = page["total"].as_u64().unwrap_or(0);
    match page["isLast"].as_bool().unwrap_or(reached >= total) {
        true => Ok(None),
        false if size == 0 => Err(FetchError::Short { seen: reached, total }),
        false => Ok(Some(cursor.with("startAt", reached))),
    }
}

/// Only an empty page marks the end.
fn next_of_users(page: &Value, cursor: &Cursor) -> Following {
    let seen = cursor.seen + list_in(page, "")?.len() as u64;
    Ok((seen > cursor.seen).then(|| Cursor { seen, ..cursor.with("startAt", seen) }))
}

fn next_of_search(page: &Value, cursor: &Cursor) -> Following {
    list_in(page, "/issues")?;
    Ok(text_of(&page["nextPageToken"]).map(|token| cursor.with("nextPageToken", token)))
}

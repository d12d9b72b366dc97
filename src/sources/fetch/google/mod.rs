//! Google Drive and the Admin Directory, through a service account with domain-wide delegation.

mod api;
mod drives;

use serde_json::Value;

use super::error::FetchError;
use super::fetcher::{Collector, Fetcher};
use super::paging::{WantedList, escaped, file_name, text_of};
use super::session::{Caller, HttpSession};
use super::settings::FetchSettings;
use api::{DIRECTORY_SCOPES, DRIVE_SCOPE, Delegation, next_page};

const USER_FIELDS: &str = "kind,nextPageToken,users(id,customerId,primaryEmail,name,aliases,nonEditableAliases,suspended,archived,isGuestUser)";

pub struct Google {
    delegation: Delegation,
    admin: String,
    directory: Caller,
    admins_drive: Caller,
}

impl Google {
    pub fn new(settings: &FetchSettings) -> Result<Self, FetchError> {
        let (delegation, admin) = (Delegation::new(settings)?, settings.user().to_lowercase());
        let (directory, admins_drive) = (delegation.directory(&admin), delegation.drive(&admin));
        Ok(Self { delegation, admin, directory, admins_drive })
    }

    /// A token is refused whole for one scope that was not granted, so each is then asked alone.
    fn check_scopes(&self, session: &HttpSession) -> Result<(), FetchError> {
        let Err(refusal) =
            self.directory.pass(session).and_then(|_| self.admins_drive.pass(session))
        else {
            return Ok(());
        };
        let scopes = DIRECTORY_SCOPES.into_iter().chain([DRIVE_SCOPE]);
        let mut lacks = Vec::new();
        for scope in scopes.take_while(|_| matches!(refusal.status(), Some(401 | 403))) {
            match self.delegation.token(session, &self.admin, scope) {
                Err(error) if matches!(error.status(), Some(401 | 403)) => {
                    lacks.push(format!("the scope {scope}, under Domain-wide delegation"));
                }
                token => drop(token?),
            }
        }
        Err(match lacks.is_empty() {
            true => refusal.into_refused_sign_in(
                "check the key, the admin's address and this computer's clock",
            ),
            false => FetchError::Lacks(lacks),
        })
    }
}

impl Collector for Google {
    fn address(&self) -> String {
        let domain = self.admin.rsplit('@').next().unwrap_or_default();
        format!("{} ({domain})", self.admins_drive.base)
    }

    fn check(&self, session: &HttpSession) -> Result<(), FetchError> {
        self.check_scopes(session)?;
        let probes = [
            ("/users?customer=my_customer&maxResults=1", "an admin who may read users"),
            ("/groups?customer=my_customer&maxResults=1", "an admin who may read groups"),
            ("/customer/my_customer/domains", "an admin who may read domains"),
        ];
        let mut lacks = session.lacking(&self.directory, &probes)?;
        let drives = "/drives?useDomainAdminAccess=true&pageSize=1";
        lacks.extend(
            session
                .lacking(&self.admins_drive, &[(drives, "an admin who manages shared drives")])?,
        );
        if lacks.is_empty() { Ok(()) } else { Err(FetchError::Lacks(lacks)) }
    }

    fn collect(&self, fetcher: &Fetcher) -> Result<(), FetchError> {
        let users = format!("/users?customer=my_customer&maxResults=500&fields={USER_FIELDS}");
        let lists = [
            ("users", users.as_str()),
            ("groups", "/groups?customer=my_customer&maxResults=200"),
            ("domains", "/customer/my_customer/domains"),
        ];
        fetcher.each("Listing users and groups", &lists, |(name, path)| {
            let (file, url) = (format!("{name}.json"), self.directory.url(path));
            fetcher.require(&self.directory, &WantedList::new(*name, file, url, next_page))
        })?;
        let group = |it: &Value| Some((text_of(&it["id"])?, text_of(&it["email"])?.to_lowercase()));
        let groups = fetcher.picked("groups.json", "/groups", group)?;
        fetcher.each("Listing each group's members", &groups, |(id, address)| {
            let wanted = WantedList::new(
                format!("the members of {address}"),
                format!("members/{}.json", file_name(address)),
                self.directory.url(&format!("/groups/{}/members?maxResults=200", escaped(id))),
                next_page,
            );
            fetcher.list(&self.directory, &wanted)
        })?;
        drives::collect(fetcher, &self.delegation, &self.admins_drive)
    }
}

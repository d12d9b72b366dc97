//! SharePoint, OneDrive and Entra, through an application with a certificate.

mod api;
mod groups;
mod items;
mod sites;

use super::error::FetchError;
use super::fetcher::{Collector, Fetcher};
use super::paging::WantedList;
use super::session::HttpSession;
use super::settings::FetchSettings;
use api::{Application, next_page};

const FULL_CONTROL: &str = "Sites.FullControl.All";
const SELECTED: &str = "Sites.Selected";

/// Each permission of Graph that is needed, and those that include it.
const NEEDED: [(&str, &[&str]); 2] = [
    ("User.Read.All", &["User.ReadWrite.All", "Directory.Read.All", "Directory.ReadWrite.All"]),
    (
        "GroupMember.Read.All",
        &[
            "GroupMember.ReadWrite.All",
            "Group.Read.All",
            "Group.ReadWrite.All",
            "Directory.Read.All",
            "Directory.ReadWrite.All",
        ],
    ),
];

pub struct Microsoft {
    application: Application,
    only: Vec<String>,
}

impl Microsoft {
    pub fn new(settings: &FetchSettings) -> Result<Self, FetchError> {
        Ok(Self { application: Application::new(settings)?, only: settings.only.clone() })
    }

    /// With less, Microsoft answers with a shorter list of permissions, and no error.
    fn sees_all_permissions(&self, roles: &[String]) -> bool {
        roles.iter().any(|role| role == FULL_CONTROL || (role == SELECTED && !self.only.is_empty()))
    }
}

impl Collector for Microsoft {
    fn address(&self) -> String {
        format!("{} ({})", self.application.graph.base, self.application.tenant)
    }

    fn check(&self, session: &HttpSession) -> Result<(), FetchError> {
        let (application, graph) = (&self.application, &self.application.graph);
        let Some(roles) = api::roles(graph, session)? else {
            let probes = [("/users?$top=1", NEEDED[0].0), ("/groups?$top=1", NEEDED[1].0)];
            let lacks = session.lacking(graph, &probes)?;
            return if lacks.is_empty() { Ok(()) } else { Err(FetchError::Lacks(lacks)) };
        };
        let has = |wanted: &str| roles.iter().any(|role| role == wanted);
        let missing =
            NEEDED.iter().filter(|(it, wider)| !has(it) && !wider.iter().any(|it| has(it)));
        let mut missing: Vec<_> = missing.map(|&(permission, _)| permission).collect();
        let sees_sites = self.sees_all_permissions(&roles);
        missing.extend((!sees_sites).then_some(FULL_CONTROL));
        let named = |it: &&str| {
            format!("Microsoft Graph's application permission {it}, with admin consent")
        };
        let mut lacks: Vec<_> = missing.iter().map(named).collect();
        if sees_sites {
            let path =
                self.only.first().map_or(Ok("/sites/root".into()), |it| sites::path_of(it))?;
            let site = match session.get(graph, &path) {
                Err(error) if error.status() == Some(404) && !self.only.is_empty() => {
                    return Err(FetchError::Choice(format!(
                        "there is no site at {}",
                        self.only[0]
                    )));
                }
                site => site?,
            };
            let sharepoint = application.sharepoint(site["webUrl"].as_str().unwrap_or_default())?;
            if application.has_certificate()
                && api::roles(&sharepoint, session)?
                    .is_some_and(|it| !self.sees_all_permissions(&it))
            {
                lacks.push(format!(
                    "SharePoint's application permission {FULL_CONTROL}, with admin consent"
                ));
            }
        }
        if lacks.is_empty() { Ok(()) } else { Err(FetchError::Lacks(lacks)) }
    }

    fn collect(&self, fetcher: &Fetcher) -> Result<(), FetchError> {
        let (application, graph) = (&self.application, &self.application.graph);
        let lists = [
            (
                "users",
                "id,displayName,mail,userPrincipalName,proxyAddresses,accountEnabled,userType,department",
            ),
            ("groups", "id,displayName,visibility,groupTypes,securityEnabled"),
        ];
        fetcher.each("Listing users and groups", &lists, |(name, fields)| {
            let url = graph.url(&format!("/{name}?$select={fields}&$top=999"));
            fetcher.require(graph, &WantedList::new(*name, format!("{name}.json"), url, next_page))
        })?;
        match api::roles(graph, fetcher.session)? {
            Some(roles) if roles.iter().any(|role| role == FULL_CONTROL) => {}
            Some(_) => fetcher.assume("The application has the role fullcontrol on each chosen site; with less, some permissions are absent without a trace."),
            None => fetcher.gap(
                "the permissions that only full control shows",
                "the token does not say whether the application has that",
                "See that it has Sites.FullControl.All, and accept this gap.",
            ),
        }
        fetcher.assume("Lists and site pages are not drive items, and were not fetched.");
        let libraries = sites::libraries(fetcher, graph)?;
        let named = items::collect(fetcher, application, &libraries)?;
        groups::collect(fetcher, application, &libraries, named)
    }
}

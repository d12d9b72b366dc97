//! What the user says about one fetch. It holds where the secret is, and never the secret.

use std::path::PathBuf;

use super::error::FetchError;
use super::secret::Secret;
use super::service::{Service, ServiceDetail};
use crate::support::net;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct FetchSettings {
    pub service: Service,
    pub url: Option<String>,
    pub sign_in_url: Option<String>,
    pub tenant: Option<String>,
    pub user: Option<String>,
    /// Without one, the secret is in the environment.
    pub secret_file: Option<PathBuf>,
    pub base: Option<String>,
    /// The sites, drives, spaces or projects to keep to, or the one index.
    pub only: Vec<String>,
    pub text: bool,
    /// Whether Confluence's admin key may be turned on.
    pub admin_key: bool,
    /// Use nothing of an earlier fetch.
    pub afresh: bool,
}

impl FetchSettings {
    /// Refuses what the service needs and lacks, and what it would ignore.
    pub(super) fn check(&self) -> Result<(), FetchError> {
        let service = self.service.title();
        for detail in ServiceDetail::ALL {
            let prompt = self.service.prompts().iter().find(|it| it.detail == detail);
            let flag = detail.flag();
            match (prompt.map(|it| it.needed), self.has(detail)) {
                (None, true) => return Err(FetchError::Needless { service, flag }),
                (Some(Some(what)), false) if detail != ServiceDetail::Secret => {
                    return Err(FetchError::Needs { service, what, flag });
                }
                _ => {}
            }
        }
        let needless = [
            ("--text", self.text && !self.service.has_text()),
            ("--admin-key", self.admin_key && self.service != Service::Confluence),
        ];
        let needless = needless.into_iter().find(|&(_, is_needless)| is_needless);
        needless.map_or(Ok(()), |(flag, _)| Err(FetchError::Needless { service, flag }))
    }

    pub(super) fn user(&self) -> &str {
        self.user.as_deref().unwrap_or_default()
    }

    pub(super) fn optional_secret(&self) -> Result<Option<Secret>, FetchError> {
        Secret::load(self.secret_file.as_deref())
    }

    pub(super) fn secret(&self) -> Result<Secret, FetchError> {
        let prompt = self.service.prompts().iter().find(|it| it.detail == ServiceDetail::Secret);
        self.optional_secret()?.ok_or(FetchError::Needs {
            service: self.service.title(),
            what: prompt.and_then(|it| it.needed).unwrap_or("the account's password"),
            flag: "--secret-file, or in the variable SIGHTLINE_SECRET",
        })
    }

    /// The API's address with no slash at its end: the user's, or else `usual`.
    pub(super) fn api_or(&self, usual: &str) -> Result<String, FetchError> {
        web_address(self.url.as_deref().unwrap_or(usual))
    }

    pub(super) fn api(&self) -> Result<String, FetchError> {
        self.api_or("")
    }

    /// Whoever names another API has not agreed that the secret go to the usual place.
    pub(super) fn sign_in_or(&self, usual: &str) -> Result<String, FetchError> {
        web_address(self.sign_in_url.as_deref().or(self.url.as_deref()).unwrap_or(usual))
    }

    /// An Atlassian site, also if the address of one of its pages was pasted.
    pub(super) fn atlassian_site(&self) -> Result<String, FetchError> {
        let address = format!("{}/", self.api()?);
        let path = net::address(&address)?.origin().ascii_serialization().len();
        let is_gateway = address[path..].starts_with("/ex/");
        let ends = ["/wiki/", "/rest/", "/jira/", "/browse/"].into_iter();
        let ends = ends.filter(|&it| !(is_gateway && it == "/jira/"));
        let end = ends.filter_map(|it| address[path..].find(it)).min();
        Ok(address[..end.map_or(address.len() - 1, |end| path + end)].into())
    }

    fn has(&self, detail: ServiceDetail) -> bool {
        match detail {
            ServiceDetail::Url => self.url.is_some(),
            ServiceDetail::Tenant => self.tenant.is_some(),
            ServiceDetail::User => self.user.is_some(),
            ServiceDetail::Secret => self.secret_file.is_some(),
            ServiceDetail::Base => self.base.is_some(),
            ServiceDetail::Only => !self.only.is_empty(),
            ServiceDetail::SignInUrl => self.sign_in_url.is_some(),
        }
    }
}

/// A query is dropped, since it may hold a key.
pub fn web_address(text: &str) -> Result<String, FetchError> {
    let text = text.trim();
    let scheme = if text.contains("://") { "" } else { "https://" };
    let mut url = net::address(&format!("{scheme}{text}"))?;
    url.set_query(None);
    url.set_fragment(None);
    Ok(url.as_str().trim_end_matches('/').into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pasted_atlassian_address_is_cut_to_its_site() {
        for (pasted, site) in [
            ("acme.example", "https://acme.example"),
            ("https://acme.example/wiki/spaces/HR?x=1", "https://acme.example"),
            ("https://wiki/jira/your-work", "https://wiki"),
            ("https://api.example/ex/jira/7/rest/api/3", "https://api.example/ex/jira/7"),
        ] {
            let settings = FetchSettings { url: Some(pasted.into()), ..FetchSettings::default() };
            assert_eq!(settings.atlassian_site().unwrap(), site);
        }
    }

    #[test]
    fn the_secret_follows_the_address_that_the_user_gave() {
        let url = Some("https://gateway.example/".into());
        let settings = FetchSettings { url, ..FetchSettings::default() };
        assert_eq!(
            settings.sign_in_or("https://usual.example").unwrap(),
            "https://gateway.example"
        );
    }
}

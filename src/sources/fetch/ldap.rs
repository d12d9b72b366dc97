//! OpenLDAP, Active Directory and the like, saved as LDIF. Only the attributes that the reader
//! uses are saved, so no password is.

use std::io::{BufWriter, Write};
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ldap3::controls::{Control, ControlType, PagedResults};
use ldap3::{LdapConn, LdapConnSettings, ResultEntry, Scope, SearchResult};
use url::Url;

use super::error::FetchError;
use super::fetcher::{Collector, Fetcher};
use super::secret::Secret;
use super::session::HttpSession;
use super::settings::FetchSettings;
use super::staging::private;
use crate::sources::readers::is_read_from_ldif;
use crate::support::net;

const FILE: &str = "directory.ldif";
const PAGE: i32 = 500;
const TIMEOUT: Duration = Duration::from_secs(120);
const EVERYTHING: &str = "(objectClass=*)";
/// The parts of a forest that every domain refers to, and that hold no people.
const SYSTEM_PARTS: [&str; 3] =
    ["/cn=configuration,", "/dc=domaindnszones,", "/dc=forestdnszones,"];

pub struct Ldap {
    url: Url,
    account: Option<(String, Secret)>,
    base: Option<String>,
}

struct Entry {
    dn: String,
    attributes: Vec<(String, Vec<Vec<u8>>)>,
}

impl Ldap {
    pub fn new(settings: &FetchSettings) -> Result<Self, FetchError> {
        let address = settings.url.as_deref().unwrap_or_default().trim();
        let scheme = if address.contains("://") { "" } else { "ldaps://" };
        let is_plain = |url: &Url| {
            matches!(url.scheme(), "ldap" | "ldaps")
                && url.host_str().is_some_and(|host| !host.is_empty())
                && !url.authority().contains('@')
                && url.path().len() <= 1
                && url.query().is_none()
        };
        let service = settings.service.title();
        let url = Url::parse(&format!("{scheme}{address}")).ok().filter(is_plain);
        let what = "an address such as ldaps://HOST, with no account or base in it";
        let url = url.ok_or(FetchError::Needs { service, what, flag: "--url" })?;
        let account = match &settings.user {
            Some(user) => Some((user.clone(), settings.secret()?)),
            None if settings.secret_file.is_some() => {
                return Err(FetchError::Needs {
                    service,
                    what: "the password's account",
                    flag: "--user",
                });
            }
            None => None,
        };
        Ok(Self { url, account, base: settings.base.clone() })
    }

    /// Signs in, and gives the base. Plain LDAP to another computer is turned into TLS first.
    fn connect(&self) -> Result<(LdapConn, String), FetchError> {
        let as_web = net::address(&format!("http://{}", self.url.authority()))?;
        let needs_tls = self.url.scheme() == "ldap" && net::check_fit_for_token(&as_web).is_err();
        let settings = LdapConnSettings::new().set_conn_timeout(Duration::from_secs(15));
        let mut ldap =
            LdapConn::from_url_with_settings(settings.set_starttls(needs_tls), &self.url)?;
        if let Some((user, secret)) = &self.account {
            let bound = ldap.with_timeout(TIMEOUT).simple_bind(user, secret.password())?;
            let remedy = match bound.rc {
                8 | 13 => "the server wants TLS, so give an ldaps:// address",
                _ => {
                    "check the password, and write the account as a distinguished name or as user@domain"
                }
            };
            let said =
                |error: ldap3::LdapError| error.to_string().replace(secret.password(), "(secret)");
            bound.success().map_err(|error| FetchError::SignIn { said: said(error), remedy })?;
        }
        if let Some(base) = &self.base {
            return Ok((ldap, base.clone()));
        }
        let names = ["defaultNamingContext", "namingContexts"];
        let (tops, _) =
            ldap.with_timeout(TIMEOUT).search("", Scope::Base, EVERYTHING, names)?.success()?;
        let top = tops.into_iter().find_map(Entry::of).ok_or(FetchError::Unexpected)?;
        let only = |name: &str| match top
            .attributes
            .iter()
            .find(|it| it.0.eq_ignore_ascii_case(name))?
            .1[..]
        {
            [ref base] => String::from_utf8(base.clone()).ok(),
            _ => None,
        };
        let what = "a base, since the server has several or none";
        let base = names.into_iter().find_map(only);
        Ok((
            ldap,
            base.ok_or(FetchError::Needs { service: "The directory", what, flag: "--base" })?,
        ))
    }
}

impl Collector for Ldap {
    fn address(&self) -> String {
        format!(
            "{}://{}/{}",
            self.url.scheme(),
            self.url.authority(),
            self.base.as_deref().unwrap_or_default()
        )
    }

    fn check(&self, session: &HttpSession) -> Result<(), FetchError> {
        let (mut ldap, base) = self.connect()?;
        let SearchResult(found, result) =
            ldap.with_timeout(TIMEOUT).search(&base, Scope::Base, EVERYTHING, ["objectClass"])?;
        session.record("SEARCH", &base, Some(result.rc))?;
        let need = format!("the right to read {base}, or there is no such base ({result})");
        if found.is_empty() { Err(FetchError::Lacks(vec![need])) } else { Ok(()) }
    }

    /// A page's cookie works only on its own connection, so a search that was stopped starts again.
    fn collect(&self, fetcher: &Fetcher) -> Result<(), FetchError> {
        let (mut ldap, base) = self.connect()?;
        fetcher.progress().begin("Reading the directory", 0)?;
        let draft = private().write(true).truncate(true).open(fetcher.staging.draft(FILE))?;
        let (mut out, mut cookie) = (BufWriter::new(draft), Vec::new());
        writeln!(out, "# extended LDIF\n")?;
        let result = loop {
            let search =
                ldap.with_timeout(TIMEOUT).with_controls(PagedResults { size: PAGE, cookie });
            let found = search.search(&base, Scope::Subtree, EVERYTHING, ["*", "+"]);
            let SearchResult(entries, result) =
                found.map_err(|it| FetchError::from(it).into_interruption())?;
            fetcher.session.record("SEARCH", &base, Some(result.rc))?;
            fetcher.progress().advance(entries.len())?;
            for entry in entries {
                let mut entry = Entry::of(entry).ok_or(FetchError::Unexpected)?;
                entry.complete_members(&mut ldap)?;
                entry.write(&mut out)?;
            }
            let is_system =
                |it: &&String| SYSTEM_PARTS.iter().any(|part| it.to_lowercase().contains(part));
            for referral in result.refs.iter().filter(|it| !is_system(it)) {
                let remedy =
                    "Fetch from that server too, into another folder, and then accept this gap.";
                fetcher.gap(
                    &format!("the entries at {referral}"),
                    "another server holds them",
                    remedy,
                );
            }
            let paged = result
                .ctrls
                .iter()
                .find(|it| matches!(it, Control(Some(ControlType::PagedResults), _)));
            cookie = paged.map(|it| it.1.parse::<PagedResults>().cookie).unwrap_or_default();
            if result.rc != 0 || cookie.is_empty() {
                break result;
            }
        };
        if result.rc != 0 {
            let remedy = "Use an account that has no size or time limit, and fetch again.";
            fetcher.gap(
                "the rest of the directory",
                &format!("the server stopped early ({result})"),
                remedy,
            );
        }
        writeln!(out, "result: {}", result.rc)?;
        drop(out.into_inner().map_err(|error| error.into_error())?);
        Ok(fetcher.staging.keep_draft(FILE)?)
    }
}

impl Entry {
    /// Unlike the library's own, it keeps the order, and does not panic on a malformed entry.
    fn of(entry: ResultEntry) -> Option<Self> {
        let text = |tag: ldap3::asn1::StructureTag| String::from_utf8(tag.expect_primitive()?).ok();
        let mut parts = entry.0.expect_constructed()?.into_iter();
        let (dn, mut attributes) = (text(parts.next()?)?, Vec::new());
        for attribute in parts.next()?.expect_constructed()? {
            let mut parts = attribute.expect_constructed()?.into_iter();
            let (name, values) = (text(parts.next()?)?, parts.next()?.expect_constructed()?);
            let values =
                values.into_iter().map(|it| it.expect_primitive()).collect::<Option<_>>()?;
            attributes.push((name, values));
        }
        Some(Self { dn, attributes })
    }

    /// Active Directory gives a large group in ranges, such as `member;range=0-1499`. One that
    /// cannot be completed keeps its range, which the reader takes for a cut list.
    fn complete_members(&mut self, ldap: &mut LdapConn) -> Result<(), FetchError> {
        let is_range = |it: &&mut (String, _)| it.0.to_lowercase().starts_with("member;range=");
        let Some((name, members)) = self.attributes.iter_mut().find(is_range) else {
            return Ok(());
        };
        while !name.ends_with('*') {
            let rest = [format!("member;range={}-*", members.len())];
            let SearchResult(found, _) =
                ldap.with_timeout(TIMEOUT).search(&self.dn, Scope::Base, EVERYTHING, rest)?;
            let mut attributes =
                found.into_iter().filter_map(Self::of).flat_map(|it| it.attributes);
            let is_next = |(name, more): &(String, Vec<_>)| {
                name.to_lowercase().starts_with(&format!("member;range={}-", members.len()))
                    && !more.is_empty()
            };
            let Some((range, more)) = attributes.find(is_next) else { return Ok(()) };
            members.extend(more);
            let end = range.rsplit('-').next().unwrap_or_default();
            *name = format!("member;range=0-{end}");
        }
        *name = "member".into();
        Ok(())
    }

    fn write(&self, out: &mut impl Write) -> std::io::Result<()> {
        let is_name = |name: &str| {
            name.bytes().all(|it| it.is_ascii_alphanumeric() || b"-;=*._".contains(&it))
        };
        let kept =
            self.attributes.iter().filter(|(name, _)| is_name(name) && is_read_from_ldif(name));
        let lines =
            kept.flat_map(|(name, values)| values.iter().map(move |it| (name.as_str(), &it[..])));
        for (name, value) in [("dn", self.dn.as_bytes())].into_iter().chain(lines) {
            let is_plain = value.iter().all(|byte| (b' '..=b'~').contains(byte))
                && !matches!(value, [b' ' | b':' | b'<', ..] | [.., b' ']);
            match is_plain {
                true => writeln!(out, "{name}: {}", String::from_utf8_lossy(value))?,
                false => writeln!(out, "{name}:: {}", BASE64_STANDARD.encode(value))?,
            }
        }
        writeln!(out)
    }
}

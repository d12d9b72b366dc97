//! The syntax of LDIF (RFC 2849) and of distinguished names.

use std::str::FromStr;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::model::{Flaw, Name, Origin, Problem, caseless, name};
use crate::sources::import::fields::is_suspect;

pub struct LdapObject {
    /// In the form of [`normal_dn`].
    pub dn: Name,
    pub origin: Origin,
    pub attributes: Vec<Attribute>,
    pub flaw: Flaw,
}

pub struct Attribute {
    /// Lowercase, as are the options.
    pub name: Name,
    pub options: Name,
    pub value: Vec<u8>,
    pub line: u32,
}

#[derive(Default)]
pub struct Ldif {
    pub entries: Vec<LdapObject>,
    pub problems: Vec<Problem>,
    /// Set when entries are missing.
    pub cut: Flaw,
    /// Whether the server gave operational attributes, as it does when asked for `+`.
    pub has_operational: bool,
    /// Whether some file does not say that the search came to its end.
    pub may_be_cut: bool,
}

#[derive(Debug, thiserror::Error)]
enum BadLine {
    #[error("this line is not `name: value`; export it again")]
    NoColon,
    #[error(
        "the server stopped early ({0}); export it with paging, as an account that has no size limit"
    )]
    Stopped(String),
    #[error("this is a change, not an entry; export the directory itself")]
    Change,
    #[error("this value is not base64; export it again")]
    Base64,
    #[error("this value is in another file, which is never opened; export it inline")]
    Elsewhere,
}

/// Everything else, such as passwords and photos, is dropped as it is read.
const KEPT: &str = "objectclass changetype cn displayname uid samaccountname userprincipalname \
    mail proxyaddresses department member uniquemember memberuid memberof memberurl gidnumber \
    primarygroupid objectsid grouptype useraccountcontrol accountexpires nsaccountlock \
    pwdaccountlockedtime pwdstarttime pwdendtime pwdpolicysubentry pwdlockoutduration shadowexpire \
    logindisabled ds-pwp-account-disabled msds-useraccountdisabled inetuserstatus orclisenabled \
    zimbraaccountstatus accountstatus employeestatus sambaacctflags";

const OPERATIONAL: [&str; 3] = ["entryuuid", "structuralobjectclass", "createtimestamp"];

/// Where OpenLDAP, Active Directory and 389 Directory Server stop unless told otherwise.
const USUAL_LIMITS: [usize; 3] = [500, 1000, 2000];

/// Whether the reader has any use for an attribute, which may be written with its options.
pub fn is_read_from_ldif(description: &str) -> bool {
    let attribute = description.split(';').next().unwrap_or_default();
    KEPT.split(' ').chain(OPERATIONAL).any(|it| it.eq_ignore_ascii_case(attribute))
        || is_suspect(attribute)
}

impl Ldif {
    pub fn add(&mut self, file: &Arc<str>, text: &str) {
        let mut entry: Option<LdapObject> = None;
        let (before, mut has_ended) = (self.entries.len(), None);
        for (line, content) in unfolded(text) {
            if let Some(cookie) = content.trim_start_matches("# ").strip_prefix("pagedresults:") {
                has_ended = Some(cookie.trim_end().ends_with("cookie="));
            } else if content.starts_with("# extended LDIF") {
                has_ended = Some(false);
            } else if content.starts_with("result: 0") {
                has_ended = Some(true);
            }
            if content.trim().is_empty() {
                self.entries.extend(entry.take());
            } else if !content.starts_with('#')
                && let Err(why) = self.add_line(&mut entry, &content, Origin::new(file, line))
            {
                let problem = Origin::new(file, line).error(why.to_string());
                let flaw = entry.as_mut().map_or(&mut self.cut, |entry| &mut entry.flaw);
                if flaw.is_none() {
                    *flaw = Some(Arc::new(problem.clone()));
                    self.problems.push(problem);
                }
            }
        }
        self.entries.extend(entry);
        self.may_be_cut |= has_ended.is_none();
        let entries = self.entries.len() - before;
        let why = match has_ended {
            Some(false) => "this stops before the search had ended".into(),
            None if USUAL_LIMITS.contains(&entries) => {
                format!(
                    "this has exactly {entries} entries, which is where servers stop by default"
                )
            }
            _ => return,
        };
        if self.cut.is_none() {
            let problem = Origin::whole(file.clone()).error(format!(
                "{why}; export it with ldapsearch without -L, as an account that has no size limit"
            ));
            self.cut = Some(Arc::new(problem.clone()));
            self.problems.push(problem);
        }
    }

    fn add_line(
        &mut self,
        entry: &mut Option<LdapObject>,
        content: &str,
        origin: Origin,
    ) -> Result<(), BadLine> {
        let (description, written) = content.split_once(':').ok_or(BadLine::NoColon)?;
        let description = caseless(description);
        let (attribute, options) = description.split_once(';').unwrap_or((&description, ""));
        match (attribute, &mut *entry) {
            ("dn", _) => {
                self.entries.extend(entry.take());
                let dn = normal_dn(&String::from_utf8_lossy(&value(written)?));
                *entry = Some(LdapObject { dn, origin, attributes: Vec::new(), flaw: None });
            }
            ("result", None) if !written.trim_start().starts_with('0') => {
                return Err(BadLine::Stopped(written.trim().into()));
            }
            ("changetype", Some(_)) if !written.trim().eq_ignore_ascii_case("add") => {
                return Err(BadLine::Change);
            }
            (_, Some(_)) if OPERATIONAL.contains(&attribute) => self.has_operational = true,
            (_, Some(entry)) if is_read_from_ldif(attribute) => {
                let (name, options, line) =
                    (attribute.into(), options.into(), origin.line.unwrap_or(1));
                entry.attributes.push(Attribute { name, options, value: value(written)?, line });
            }
            _ => {}
        }
        Ok(())
    }
}

impl LdapObject {
    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Attribute> {
        self.attributes.iter().filter(move |attribute| attribute.name == name)
    }

    pub fn text(&self, name: &str) -> Option<Name> {
        self.all(name).next().map(Attribute::text)
    }

    pub fn number<N: FromStr>(&self, attribute: &str) -> Result<Option<N>, Problem> {
        let mistake =
            |_| self.origin.error(format!("{attribute} should be a number; export it again"));
        self.text(attribute).map(|text| text.parse().map_err(mistake)).transpose()
    }

    pub fn is_a(&self, classes: &[&str]) -> bool {
        self.all("objectclass").any(|class| classes.contains(&&*caseless(&class.text())))
    }

    pub fn origin_of(&self, attribute: &Attribute) -> Origin {
        Origin { line: Some(attribute.line), ..self.origin.clone() }
    }

    /// `S-1-5-21-...`, whether it was exported as text or as bytes.
    pub fn sid(&self) -> Option<String> {
        let bytes = &self.all("objectsid").next()?.value;
        if bytes.starts_with(b"S-") {
            return Some(String::from_utf8_lossy(bytes).trim().into());
        }
        let ([revision, _, authority @ ..], parts) = bytes.split_first_chunk::<8>()?;
        let authority = authority.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
        let parts =
            parts.as_chunks().0.iter().map(|&part| format!("-{}", u32::from_le_bytes(part)));
        Some(format!("S-{revision}-{authority}{}", parts.collect::<String>()))
    }
}

impl Attribute {
    pub fn text(&self) -> Name {
        name(&String::from_utf8_lossy(&self.value))
    }
}

/// The form in which distinguished names are compared: lowercase, without spaces around
/// separators, with one spelling for each escape and the parts of `a=1+b=2` in order.
pub fn normal_dn(dn: &str) -> Name {
    let component = |component| {
        let pair = |pair: &str| {
            let (attribute, value) = pair.split_once('=').unwrap_or(("", pair));
            let value = caseless(&unescaped(value));
            let value = value.replace('\\', "\\\\").replace(',', "\\,").replace('+', "\\+");
            format!("{}={value}", caseless(attribute))
        };
        let mut pairs: Vec<_> = split_unescaped(component, '+').map(pair).collect();
        pairs.sort();
        pairs.join("+")
    };
    split_unescaped(dn, ',').map(component).collect::<Vec<_>>().join(",").into()
}

fn split_unescaped(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut escaped = false;
    text.split(move |c| {
        let splits = c == separator && !escaped;
        escaped = c == '\\' && !escaped;
        splits
    })
}

fn unescaped(value: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), value.as_bytes());
    let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
    loop {
        let (byte, after) = match rest {
            [b'\\', high, low, after @ ..]
                if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() =>
            {
                (digit(*high) << 4 | digit(*low), after)
            }
            [b'\\', byte, after @ ..] | [byte, after @ ..] => (*byte, after),
            [] => return String::from_utf8_lossy(&bytes).into(),
        };
        bytes.push(byte);
        rest = after;
    }
}

/// What follows the first colon of a line.
fn value(written: &str) -> Result<Vec<u8>, BadLine> {
    if let Some(encoded) = written.strip_prefix(':') {
        BASE64_STANDARD.decode(encoded.trim()).map_err(|_| BadLine::Base64)
    } else if written.starts_with('<') {
        Err(BadLine::Elsewhere)
    } else {
        Ok(written.trim_start().into())
    }
}

/// A line that starts with a space continues the one before.
fn unfolded(text: &str) -> impl Iterator<Item = (u32, String)> {
    let mut lines = (1..).zip(text.lines()).peekable();
    std::iter::from_fn(move || {
        let (number, first) = lines.next()?;
        let mut whole = first.to_owned();
        while let Some((_, more)) =
            lines.next_if(|(_, next)| !first.is_empty() && next.starts_with(' '))
        {
            whole.push_str(&more[1..]);
        }
        Some((number, whole))
    })
}

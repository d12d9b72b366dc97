//! Whom a name in a Windows access list stands for.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use smol_str::format_smolstr;

use super::super::downloads::{ENTRA_USERS, MEMBERS, WINDOWS_MEMBERS, WINDOWS_USERS};
use super::super::names::{Names, sounds_like_a_group};
use super::super::notes::Notes;
use crate::model::{Mention, Name, Origin, Principal, Rule, User, UserKind, caseless, name};
use crate::sources::import::Batch;

#[derive(Clone, Copy, PartialEq)]
enum WellKnown {
    Everyone,
    DomainUsers,
    Staff,
    Administrators,
    /// The system, a service, or a placeholder that Windows replaces when it makes a file.
    Nobody,
}

/// Spelt as [`letters`] gives them. These are without a domain, or under one of [`AUTHORITIES`].
const WELL_KNOWN: [(WellKnown, &str); 5] = [
    (
        WellKnown::Everyone,
        "everyone everybody jeder toutlemonde todos tutti iedereen wszyscy alla все s110 s1511 \
         s1532545 authenticatedusers authentifiziertebenutzer utilisateursauthentifis \
         usuariosautentificados usuriosautenticados geverifieerdegebruikers users benutzer \
         utilisateurs usuarios usurios gebruikers пользователи прошедшиепроверку network netzwerk \
         interactive interaktiv",
    ),
    (
        WellKnown::DomainUsers,
        "domainusers domnenbenutzer utilisateursdudomaine utilisadudomaine usuariosdeldominio \
         usuriosdodomnio domeingebruikers utentideldominio uytkownicydomeny domnanvndare \
         пользователидомена",
    ),
    (WellKnown::Staff, "everyoneexceptexternalusers"),
    (
        WellKnown::Administrators,
        "administrators administratoren administrateurs administradores администраторы s1532544",
    ),
    (
        WellKnown::Nobody,
        "system systme sistema система localservice networkservice lokalerdienst netzwerkdienst \
         creatorowner creatorgroup erstellerbesitzer createurproprietaire crateurpropritaire \
         propietariocreador proprietriocriador makereigenaar создательвладелец s1518 s1519 s1520 \
         s130 s131",
    ),
];

const AUTHORITIES: &str = "builtin vordefiniert ingebouwd ntauthority ntautoritt autoritent autoritnt \
    autoridadent";
/// Without an authority in front, these may be any team's name.
const EVERYDAY_WORDS: &str = "users benutzer utilisateurs usuarios usurios gebruikers пользователи \
    network netzwerk interactive interaktiv system systme sistema система";
/// Everything under these is a program.
const SERVICES: &str = "ntservice applicationpackageauthority iisapppool mandatorylabel \
    zertifizierungsstellefranwendungspakete autoritdepackagedapplication";

const EVERYONE: &str = "(everyone)";
/// Unlike a sheet's Everyone, a share's does not take in a guest from outside the domain.
const AUTHENTICATED: &str = "(authenticated)";
const DOMAIN_USERS: &str = "(domain users)";
const STAFF: &str = "(members)";

pub struct Trustees {
    pub batch: Batch,
    names: Names,
    /// The one that the directory is of, in lowercase.
    domain: Option<Name>,
    /// A plain sheet needs no directory beyond its members.
    is_plain: bool,
    known: FxHashMap<Name, Option<Trustee>>,
    /// Those whom no directory has.
    /// They are under their first spelling, since Windows ignores case.
    unlisted: IndexMap<Name, Name>,
}

#[derive(Clone)]
pub struct Trustee {
    pub who: Principal,
    /// It is shown as fewer people than it may be, which matters most where it is denied.
    pub may_be_more: bool,
}

/// A console's code page garbles accents, so in a Latin word only the plain letters are compared.
fn letters(text: &str) -> String {
    let kept = text.split(' ').flat_map(|word| {
        let is_latin = word.contains(|it: char| it.is_ascii_alphabetic());
        word.chars().filter(move |it| it.is_alphanumeric() && (it.is_ascii() || !is_latin))
    });
    kept.flat_map(char::to_lowercase).collect()
}

fn is_among(all: &str, text: &str) -> bool {
    let text = letters(text);
    all.split_whitespace().any(|it| it == text)
}

fn well_known(trustee: &str) -> Option<WellKnown> {
    let (domain, account) = trustee.rsplit_once('\\').unwrap_or(("", trustee));
    if is_among(SERVICES, domain)
        || account.starts_with("S-1-15-")
        || account.starts_with("S-1-5-80-")
    {
        return Some(WellKnown::Nobody);
    } else if account.starts_with("S-1-5-21-") && account.ends_with("-513") {
        return Some(WellKnown::DomainUsers);
    }
    let &(kind, _) = WELL_KNOWN.iter().find(|(_, all)| is_among(all, account))?;
    let is_bare = domain.is_empty() && (account == "SYSTEM" || !is_among(EVERYDAY_WORDS, account));
    (kind == WellKnown::DomainUsers || is_bare || is_among(AUTHORITIES, domain)).then_some(kind)
}

/// Whether this is all of a name that every Windows has.
pub fn is_well_known(trustee: &str) -> bool {
    match trustee.split_once('\\') {
        Some((domain, _)) => is_among(AUTHORITIES, domain) || is_among(SERVICES, domain),
        None => well_known(trustee).is_some(),
    }
}

pub fn is_nobody(trustee: &str) -> bool {
    well_known(trustee) == Some(WellKnown::Nobody)
}

/// The domain of an account, unless it is one of Windows' own.
pub fn domain_of(trustee: &str) -> Option<Name> {
    trustee.split_once('\\').filter(|_| !is_well_known(trustee)).map(|(domain, _)| caseless(domain))
}

impl Trustees {
    pub fn new(batch: Batch, names: Names, domain: Option<Name>, is_plain: bool) -> Self {
        let (known, unlisted) = Default::default();
        Self { batch, names, domain, is_plain, known, unlisted }
    }

    /// `None` if it is no person and holds none.
    pub fn find(&mut self, written: &str, origin: &Origin, notes: &mut Notes) -> Option<Trustee> {
        if let Some(known) = self.known.get(written) {
            return known.clone();
        }
        let found = self.look_up(written.trim_start_matches('*'), origin, notes);
        self.known.insert(written.into(), found.clone());
        found
    }

    /// The rule for others whom a deny of `written` may keep out.
    pub fn others_denied(&self, written: &str, origin: &Origin, notes: &mut Notes) -> Rule {
        let message = format!("{written} is denied, and who that is is not all known");
        notes.unknown(origin, &message, format!("Add {}.", self.members_request(written)))
    }

    pub fn finish(mut self, origin: &Origin, notes: &mut Notes) -> Batch {
        let all = self.unlisted.values().cloned();
        self.names.fill_with_users(&self.everyone(), |_| true, all.clone(), &mut self.batch);
        let at_home = all.filter(|id| domain_of(id).is_none_or(|it| Some(it) == self.domain));
        self.names.fill_with_users(&DOMAIN_USERS.into(), |_| true, at_home, &mut self.batch);
        let is_staff = |kind| kind == UserKind::Staff;
        self.names.fill_with_users(&STAFF.into(), is_staff, std::iter::empty(), &mut self.batch);
        if !self.names.has_users() && !self.is_plain {
            let message = "an access list does not say which names are groups, who else has an account, or whose is disabled";
            notes.gap(origin, "users", message, WINDOWS_USERS.remedy());
        }
        self.batch
    }

    fn everyone(&self) -> Name {
        (if self.is_plain { EVERYONE } else { AUTHENTICATED }).into()
    }

    fn look_up(&mut self, written: &str, origin: &Origin, notes: &mut Notes) -> Option<Trustee> {
        let sure = |who| Some(Trustee { who, may_be_more: false });
        let (domain, account) = written.rsplit_once('\\').unwrap_or(("", written));
        let is_at_home = domain.is_empty() || self.domain.as_ref() == Some(&caseless(domain));
        // A sheet of members may give the whole name, as it must for a server's own group.
        if (self.is_plain || !domain.is_empty())
            && let Some(group) = self.names.listed_group(written)
        {
            return sure(group);
        }
        match well_known(written) {
            Some(WellKnown::Nobody) => return None,
            Some(WellKnown::Everyone) if !self.names.has_users() => {
                return sure(Principal::Everyone);
            }
            Some(WellKnown::Everyone) => {
                self.batch.assume("Everyone, Authenticated Users and the server's Users are every user of the directory.");
                return sure(self.own_group(
                    self.everyone(),
                    "Everyone",
                    origin,
                    WINDOWS_USERS.request(),
                ));
            }
            Some(WellKnown::DomainUsers) if self.is_plain && !self.names.has_users() => {
                return sure(Principal::Everyone);
            }
            Some(WellKnown::DomainUsers) if is_at_home => {
                self.batch.assume("Domain Users is every user of the directory.");
                return sure(self.own_group(
                    DOMAIN_USERS.into(),
                    "Domain Users",
                    origin,
                    WINDOWS_USERS.request(),
                ));
            }
            Some(WellKnown::Staff) => {
                let request = ENTRA_USERS.request();
                return sure(self.own_group(STAFF.into(), written, origin, request));
            }
            Some(WellKnown::Administrators) if !self.is_plain => {
                return Some(self.administrators(written, origin, notes));
            }
            _ => {}
        }
        if account.ends_with('$') {
            return None;
        }
        let mut people = self.names.people(written);
        if people.is_empty() && is_at_home {
            people = self.names.people(account);
        }
        if people.is_empty() && self.is_plain {
            people = self.names.people_called(written);
        }
        let is_shared = people.len() > 1;
        if let [id] = people {
            return sure(Principal::User(id.clone()));
        } else if is_at_home && let Some(group) = self.names.group(account) {
            return sure(group);
        }
        let is_login = account.contains('@')
            || (account.contains('.') && !account.contains(' '))
            || !account.contains(|it: char| it.is_uppercase() || " _-".contains(it));
        let is_group = is_shared
            || (is_at_home && self.names.knows_group(account))
            || sounds_like_a_group(account)
            || (self.is_plain && !account.contains('@'))
            || (!is_login && (self.names.has_users() || account.contains([' ', '_', '-'])));
        if is_group {
            let request = self.members_request(written);
            return sure(self.own_group(
                format_smolstr!("group {}", caseless(written)),
                if is_at_home { account } else { written },
                origin,
                request,
            ));
        }
        let id =
            self.unlisted.entry(caseless(written)).or_insert_with(|| User::handle(written)).clone();
        self.batch.mention(&id, origin);
        Some(Trustee { who: Principal::User(id), may_be_more: !is_login })
    }

    /// They are on nearly every list, and can take over any item, so they leave no cell unresolved.
    fn administrators(&mut self, written: &str, origin: &Origin, notes: &mut Notes) -> Trustee {
        let id = Name::from("(administrators)");
        let known =
            ["Domain Admins", "Domänen-Admins", "Admins du domaine"].map(|it| self.names.group(it));
        let group = self.batch.group(&id, origin);
        (group.name, group.complete) = (Some(name(written)), true);
        group.members = known.into_iter().flatten().map(Mention::from).collect();
        let message = format!(
            "the members of {written} are kept on the server, so only Domain Admins count as such"
        );
        let remedy = format!(
            "Run Get-LocalGroupMember there, and list the domain's users and groups among them under {written}. {}",
            MEMBERS.remedy()
        );
        notes.gap(origin, "administrators", message, remedy);
        Trustee { who: Principal::Group(id), may_be_more: true }
    }

    fn members_request(&self, written: &str) -> String {
        match self.names.clash(written.rsplit('\\').next().unwrap_or_default()) {
            Some((why, names)) if self.is_plain => {
                format!("its directory to the name, as {names}. {why}")
            }
            Some((why, _)) => format!("{}. {why}", WINDOWS_MEMBERS.request()),
            None if written.starts_with("S-1-") => {
                format!("{}. A deleted account is an empty group", MEMBERS.request())
            }
            None if self.is_plain => MEMBERS.request(),
            None => WINDOWS_MEMBERS.request(),
        }
    }

    fn own_group(&mut self, id: Name, title: &str, origin: &Origin, request: String) -> Principal {
        self.batch.group(&id, origin).name.get_or_insert_with(|| name(title));
        self.batch.request_members(&id, request);
        Principal::Group(id)
    }
}

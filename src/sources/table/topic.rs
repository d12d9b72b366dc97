//! What a column is about, going by its name.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::boolean;
use crate::model::Name;

/// What a column that is no field of ours is about, going by its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    /// Authors, teams, dates of creation, counts and notes. Whatever it holds, it decides nothing.
    Descriptive,
    /// Those who are kept out.
    Denied,
    /// Allow or deny.
    Effect,
    Status,
    /// A status, or a part of a country.
    State,
    /// Yes means in force.
    On,
    /// Yes means out of force.
    Off,
    /// The last day in force.
    Until,
    /// The first day in force.
    From,
    Secrecy,
    Access,
    /// Named like `On`, `Off` or `Until`, but perhaps of something else, as "Badge expiry" is.
    MaybeOn,
    MaybeOff,
    MaybeUntil,
    /// Only what it holds can tell.
    Other,
}

/// The first list that fits decides. A word after `=` must be the whole name.
const TOPICS: [(Topic, &str); 10] = [
    (
        Topic::Denied,
        "deny denied denies denylist blocklist blacklist exclude excluded exclusion exclusions \
         except forbidden barred disallow disallowed notallowed noaccess hiddenfrom hidefrom \
         restrictedfrom withheld donotshare notshared notvisible keepout blockedgroups blockedusers \
         blockedroles blockedfor notfor keinzugriff verweigert ausgeschlossen refusé interdit \
         denegado negato negado geweigerd gesperrtfür recused recusal conflicted ethicalwall \
         chinesewall walledoff interdità exclus verboten prohibido excluidos vietato esclusi proibido \
         uitgesloten",
    ),
    (
        Topic::Until,
        "expires expire expiry expiration until validto validthrough enddate =end =ends endson \
         contractend employmentend accessend endofcontract lastday lastworkingday terminationdate \
         leavingdate exitdate separationdate ablauf ablaufdatum gültigbis austritt austrittsdatum \
         enddatum datedefin caducidad vencimiento scadenza einddatum slutdatum sluttdato \
         slutdato =sunset sunsetdate termdate =lwd datedesortie datededépart findecontrat \
         fechadebaja fechabaja fechadefin uitdienst datumuitdienst datacessazione datadicessazione \
         datadedesligamento datadesaída vertragsende",
    ),
    (
        Topic::From,
        "effective validfrom activefrom availablefrom visiblefrom notbefore startdate =starts gültigab",
    ),
    (
        Topic::Off,
        "inactive disabled suspended deactivated deactivation deprovisioned blocked banned locked \
         deleted removed revoked terminated termination expired archived offboarded offboarding \
         =left hasleft lefton leaver departed gesperrt deaktiviert inaktiv désactivé inactif bloqué \
         inactivo bloqueado disattivato geblokkeerd withdrawn ausgeschieden zablokowany \
         заблокирован уволен",
    ),
    (
        Topic::Status,
        "status statut estatus lifecycle accountstate userstate =employment =approval zustand статус \
         situação situación situazione",
    ),
    (Topic::State, "state état etat estado stato =stan"),
    (
        Topic::On,
        "active enabled activated granted hasaccess =valid isvalid employed =current iscurrent =live \
         islive canlogin loginallowed aktiv aktiviert actif activé activo habilitado attivo ativo \
         actief aktywny",
    ),
    (
        Topic::Effect,
        "effect =decision accesstype accesscontroltype acetype granttype wirkung effet efecto efekt effetto efeito",
    ),
    (
        Topic::Secrecy,
        "classification classified sensitivity sensitive confidential confidentiality secrecy secret \
         visibility privacy private restricted hidden embargo embargoed owneronly vertraulich \
         confidentiel",
    ),
    (
        Topic::Access,
        "access acl acls permission permissions readers viewers visibleto sharedwith allow allowed \
         onlyfor clearance parent parentfolder inherit inherits inheritance zugriff berechtigung \
         accès acceso permisos",
    ),
];

/// Words that leave a name about the account, grant or item itself.
const FILLERS: &str = "empl emp is has not account user users employee employment worker member members \
    membership login signin grant okta ad azure entra ldap hr directory date day time timestamp at \
    on of for to from with flag group groups role roles team teams list principals id ids access \
    active valid contract level label type code doc document data security";

/// A name that has one of these only describes, whatever else it has.
const ASIDES: &str = "by reason note notes comment comments remark remarks description message count \
    last created creation modified updated changed since author authors owner owners marital password \
    mfa 2fa sso factor verified review reviewed reviewer approver newsletter notifications url link \
    size sync title version inherited probation visa passport office life warranty interactive";

const DESCRIPTIONS: &str = "team teams department departments dept division unit function manager \
    supervisor contact maintainer editor assignee job position name subject summary abstract excerpt \
    slug text body content category categories topic topics tag tags keywords date phone mobile \
    location city country address site language project folder path file filename cost abteilung \
    notizen bemerkung autor auteur équipe service departamento";

/// A yes or a no under one of these says what kind of person or grant it is, not whether it holds.
const TRAITS: &str = "external extern internal guest remote hybrid onsite admin administrator vip \
    fulltime parttime contractor intern temp permanent exempt billable union lead executive bot human \
    service licensed licence license gender sex direct explicit unique nested shared favorite favourite \
    starred notify notified subscribed trained training oncall laptop parking photo floor grade level \
    depth number index row id fte reports logins attempts edit write delete share download comment \
    create modify manage staff superuser aider warden marshal driver keyholder mentor volunteer veteran";

/// Parts of the names of dates in a working life that end nothing.
const MILESTONES: &str = "hire join start birth dob born anniv promot train cert apprais login logon \
    seen transfer eintritt geburt naissance embauche entr alta nacimiento ingreso nascita assunzione \
    admiss nascimento indienst in_dienst geboorte";

/// A longer name is a sentence.
const LONGEST_NAME: usize = 64;

impl Topic {
    /// `key` is in the form of [`field_name`](super::field_name).
    /// Judging a name takes as long as reading many rows, so each thread does it once.
    pub fn of(key: &str) -> Self {
        const MOST_KEPT: usize = 1000;
        thread_local!(static TOPICS: RefCell<FxHashMap<Name, Topic>> = RefCell::default());
        TOPICS.with_borrow_mut(|topics| {
            topics.get(key).copied().unwrap_or_else(|| {
                if topics.len() == MOST_KEPT {
                    topics.clear();
                }
                *topics.entry(key.into()).or_insert(Self::judge(key))
            })
        })
    }

    fn judge(key: &str) -> Self {
        let words: Vec<_> = key.split(|c: char| !c.is_alphanumeric()).collect();
        let joined = words.concat();
        // `createdBy` has lost its capital, so a longer word counts at either end too.
        let has = |word: &str| {
            words.contains(&word)
                || joined == word
                || (word.len() > 5 && (joined.starts_with(word) || joined.ends_with(word)))
        };
        let has_any = |list: &str| list.split_whitespace().any(has);
        let first =
            |fits: &dyn Fn(&str) -> bool| TOPICS.iter().find(|it| fits(it.1)).map(|it| it.0);
        match (first(&|list| is_made_of(&joined, list)), first(&has_any)) {
            (Some(Self::On), _) if joined.starts_with("not") => Self::Off,
            (Some(Self::Secrecy), _) if joined.ends_with("to") => Self::Access,
            (Some(Self::Access), _) if has_any("date time day") => Self::Descriptive,
            (Some(topic), _) => topic,
            // Whoever revoked it, and why, is filled in only if someone did.
            (_, Some(Self::Off | Self::Denied)) if has_any("by reason") => Self::Off,
            _ if has_any(ASIDES) => Self::Descriptive,
            (_, Some(Self::On | Self::Status)) => Self::MaybeOn,
            (_, Some(Self::Off | Self::Denied)) => Self::MaybeOff,
            (_, Some(Self::Until)) => Self::MaybeUntil,
            (_, Some(Self::Secrecy)) => Self::Secrecy,
            (None, None) if has_any(DESCRIPTIONS) => Self::Descriptive,
            _ => Self::Other,
        }
    }

    pub fn bears_on_access(self) -> bool {
        use Topic::*;
        matches!(self, Denied | Effect | Status | On | Off | Until | Secrecy | Access)
    }

    /// Whether `value` would end access if this is the column that it may be.
    pub fn may_end_access(self, value: &str) -> bool {
        match self {
            Self::MaybeOn => boolean(value) == Some(false),
            Self::MaybeOff => boolean(value) == Some(true) || looks_like_a_date(value),
            Self::MaybeUntil => looks_like_a_date(value),
            _ => false,
        }
    }
}

/// Whether nothing tells what a yes or a no under `key` means. Either may be the one that ends access.
pub fn is_unexplained(key: &str) -> bool {
    let words: Vec<_> = key.split(|c: char| !c.is_alphanumeric()).collect();
    let joined = words.concat();
    let bare = ["is", "has", "can"].iter().find_map(|verb| joined.strip_prefix(verb));
    let is_named = |word: &str| words.contains(&word) || joined == word || bare == Some(word);
    !joined.is_empty() && !TRAITS.split_whitespace().any(is_named) && Topic::of(key) == Topic::Other
}

/// Whether nothing tells what a date under `key` is the date of.
pub fn is_unexplained_date(key: &str) -> bool {
    let topic = Topic::of(key);
    let is_named = |word: &str| key.contains(word) && (word.len() > 2 || key.ends_with(word));
    (topic == Topic::Other || topic == Topic::Descriptive && key.contains("date"))
        && !MILESTONES.split_whitespace().chain(ASIDES.split_whitespace()).any(is_named)
}

/// Whether one cell, with no help from other rows, is a yes or a no. A 1 is more often a number.
pub fn is_flag(key: &str, cell: &str) -> bool {
    let asks = || ["is", "has"].iter().any(|it| key.starts_with(it)) || key.ends_with("ed");
    boolean(cell).is_some() && (!cell.starts_with('1') || asks())
}

pub fn looks_like_a_date(value: &str) -> bool {
    value.len() >= 6 && value.len() <= 40 && value.bytes().filter(u8::is_ascii_digit).count() >= 4
}

/// Whether `name` is one or more words of `list`, and besides them only fillers.
fn is_made_of(name: &str, list: &str) -> bool {
    if name.len() > LONGEST_NAME
        || !list.split_whitespace().any(|it| name.contains(it.trim_start_matches('=')))
    {
        return false;
    }
    // For each length that can be spelt, whether that can be done with a word of the list.
    let mut spelt = vec![None; name.len() + 1];
    spelt[0] = Some(false);
    for at in 0..name.len() {
        let Some(has_own) = spelt[at] else { continue };
        let words = list
            .split_whitespace()
            .map(|it| (it, true))
            .chain(FILLERS.split_whitespace().map(|it| (it, false)));
        for (word, is_own) in words.filter(|(word, _)| name[at..].starts_with(word)) {
            spelt[at + word.len()] = spelt[at + word.len()].max(Some(has_own || is_own));
        }
    }
    spelt[name.len()] == Some(true)
        || list.split_whitespace().any(|it| it.strip_prefix('=') == Some(name))
}

/// Whether losing a cell of this column could open access or pass a probe.
pub fn bears_on_access(key: &str) -> bool {
    const FIELDS: &str = "allow deny rule confidential region tenant effective container groups \
        members complete email aliases departments document revision state expect user rows unresolved";
    FIELDS.split_whitespace().any(|field| field == key)
        || key.starts_with("must_")
        || Topic::of(key).bears_on_access()
}

//! What the name of a column is about, and what a word in a cell says.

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
    /// Only what it holds can tell.
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Live,
    Ended,
    Denies,
    Restricts,
    /// A placeholder for no value.
    Blank,
}

/// The first list that has a word of the name decides.
const TOPICS: [(Topic, &str); 14] = [
    (Topic::Until, "lastday lastworkingday"),
    (
        Topic::Descriptive,
        "by reason note notes comment comments remark remarks description count last created \
         creation modified updated changed author authors owner owners marital password mfa 2fa \
         factor verified review reviewed reviewer approver newsletter url size sync title inherited",
    ),
    (
        Topic::Denied,
        "deny denied denies denylist blocklist blacklist exclude excluded exclusion exclusions \
         except forbidden barred disallow disallowed notallowed noaccess hiddenfrom hidefrom \
         restrictedfrom blockedgroups blockedusers blockedroles blockedfor notfor verweigert \
         ausgeschlossen refusé interdit denegado negato negado geweigerd",
    ),
    (
        Topic::Until,
        "expires expire expiry expiration until validto validthrough enddate end ends endson \
         terminationdate leavingdate exitdate separationdate ablauf ablaufdatum gültigbis austritt \
         austrittsdatum enddatum datedefin caducidad vencimiento scadenza einddatum",
    ),
    (
        Topic::Off,
        "inactive disabled suspended deactivated deprovisioned blocked banned locked deleted removed \
         revoked terminated expired archived offboarded left leaver departed gesperrt deaktiviert \
         inaktiv désactivé inactif bloqué inactivo bloqueado disattivato geblokkeerd",
    ),
    (Topic::Status, "status statut estatus lifecycle accountstate userstate zustand"),
    (
        Topic::On,
        "active enabled activated granted hasaccess valid employed current live canlogin aktiv \
         aktiviert actif activé activo habilitado attivo ativo actief aktywny",
    ),
    (Topic::State, "state état etat estado stato"),
    (
        Topic::Effect,
        "effect decision accesstype accesscontroltype acetype granttype wirkung effet efecto",
    ),
    (
        Topic::Secrecy,
        "classification classified sensitivity sensitive confidential confidentiality secrecy secret \
         visibility privacy private restricted hidden embargo embargoed vertraulich confidentiel",
    ),
    (
        Topic::Access,
        "access acl acls permission permissions readers viewers visibleto sharedwith allow allowed \
         only clearance parent inherit inherits zugriff berechtigung accès acceso permisos",
    ),
    (Topic::From, "effective validfrom notbefore startdate starts gültigab"),
    (
        Topic::Descriptive,
        "team teams department departments dept division unit function manager supervisor contact \
         maintainer editor assignee job position name subject summary abstract text body content \
         category categories topic topics tag tags keywords date phone mobile office location city \
         country address site language project folder path filename cost abteilung notizen \
         bemerkung autor auteur équipe service departamento",
    ),
    (Topic::Other, ""),
];

const TONES: [(Tone, &str); 5] = [
    (
        Tone::Live,
        "active,enabled,activated,current,employed,live,ok,valid,approved,accepted,granted,grant,\
         allow,allowed,permit,permitted,confirmed,in force,full time,part time,permanent,temporary,\
         employee,contractor,intern,aktiv,aktiviert,erlaubt,erlauben,zulassen,actif,activé,autorisé,\
         autoriser,activo,activa,permitir,permitido,attivo,ativo,actief,aktywny",
    ),
    (
        Tone::Denies,
        "deny,denied,denies,block,blocked,forbid,forbidden,disallow,disallowed,prohibited,banned,\
         exclude,excluded,not allowed,do not share,verweigert,verweigern,verboten,refusé,refuser,\
         interdit,denegado,denegar,negato,negado,geweigerd",
    ),
    (
        Tone::Ended,
        "inactive,not active,disabled,suspended,deactivated,deprovisioned,terminated,revoked,removed,\
         deleted,expired,offboarded,left,leaver,former,departed,resigned,retired,dismissed,archived,\
         ended,cancelled,canceled,withdrawn,rejected,declined,no access,inaktiv,deaktiviert,gesperrt,\
         ausgeschieden,widerrufen,abgelaufen,inactif,désactivé,suspendu,révoqué,expiré,inactivo,\
         inactiva,suspendido,revocado,inattivo,disattivato,sospeso,inativo,inactief,nieaktywny",
    ),
    (
        Tone::Restricts,
        "confidential,restricted,secret,private,sensitive,classified,embargoed,hidden,vertraulich,\
         geheim,confidentiel,confidencial,riservato,vertrouwelijk",
    ),
    (Tone::Blank, ",n/a,na,none,null,never,unlimited,indefinite,no expiry,—,–"),
];

/// Ended only where a status is expected: elsewhere they have everyday meanings.
const EVERYDAY_WORDS: [&str; 10] = [
    "left",
    "former",
    "archived",
    "ended",
    "cancelled",
    "canceled",
    "rejected",
    "declined",
    "retired",
    "block",
];

/// A longer text is prose.
const MOST_WORDS: usize = 4;

impl Topic {
    /// `key` is in the form of [`field_name`](super::field_name).
    pub fn of(key: &str) -> Self {
        let words: Vec<_> = key.split(|c: char| !c.is_alphanumeric()).collect();
        let joined = words.concat();
        // `accountEnabled` has lost its capital, so a longer word counts at either end too.
        let has = |word: &str| {
            words.contains(&word)
                || joined == word
                || (word.len() > 5 && (joined.starts_with(word) || joined.ends_with(word)))
        };
        let found = TOPICS.iter().find(|(_, list)| list.split_whitespace().any(has));
        match found.map_or(Self::Other, |&(topic, _)| topic) {
            Self::Denied if ["write", "edit", "download", "print"].into_iter().any(has) => {
                Self::Other
            }
            Self::On if joined.contains("validfrom") => Self::From,
            Self::On if joined.starts_with("not") => Self::Off,
            Self::Secrecy if joined.ends_with("to") => Self::Access,
            topic => topic,
        }
    }

    pub fn bears_on_access(self) -> bool {
        !matches!(self, Self::Descriptive | Self::Other | Self::State | Self::From)
    }
}

impl Tone {
    /// What a whole cell says.
    pub fn of(cell: &str) -> Option<Self> {
        static BY_WORD: std::sync::LazyLock<rustc_hash::FxHashMap<&str, Tone>> =
            std::sync::LazyLock::new(|| {
                let words = |&(tone, list): &(Tone, &'static str)| {
                    list.split(',').map(move |it| (it, tone))
                };
                TONES.iter().flat_map(words).collect()
            });
        if cell.len() > 40 {
            return None;
        }
        BY_WORD.get(crate::model::caseless(cell).replace(['_', '-'], " ").trim()).copied()
    }

    /// The strongest word against access in a short phrase, such as "revoked in May".
    pub fn against(phrase: &str) -> Option<Self> {
        let words = || phrase.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 3);
        if phrase.split_whitespace().nth(MOST_WORDS).is_some() {
            return None;
        }
        let is_plain = |word: &&str| !EVERYDAY_WORDS.iter().any(|it| it.eq_ignore_ascii_case(word));
        let found = [phrase].into_iter().chain(words()).filter(is_plain).filter_map(Self::of);
        let rank = |tone: &Self| {
            [Self::Denies, Self::Ended, Self::Restricts].iter().position(|it| it == tone)
        };
        found.filter(|tone| rank(tone).is_some()).min_by_key(rank)
    }
}

/// Whether losing a cell of this column could open access or pass a probe.
pub fn bears_on_access(key: &str) -> bool {
    const FIELDS: &str = "allow deny rule confidential region tenant effective container groups \
        members complete email aliases departments document revision state expect user rows unresolved";
    FIELDS.split_whitespace().any(|field| field == key)
        || key.starts_with("must_")
        || Topic::of(key).bears_on_access()
}

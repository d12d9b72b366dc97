//! What a word in a cell says about access.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Live,
    Ended,
    Denies,
    Restricts,
    /// A placeholder for no value.
    Blank,
}

const TONES: [(Tone, &str); 5] = [
    (
        Tone::Live,
        "active,enabled,activated,current,employed,live,ok,valid,approved,accepted,granted,grant,\
         allow,allowed,permit,permitted,confirmed,in force,full time,part time,permanent,temporary,\
         employee,contractor,intern,fixed term,casual,freelance,seasonal,probation,apprentice,consultant,\
         accessallowed,access allowed,aktiv,aktiviert,erlaubt,erlauben,zulassen,actif,activé,autorisé,\
         autoriser,activo,activa,permitir,permitido,attivo,ativo,actief,aktywny,\
         zezwól,активен,активный,разрешить",
    ),
    (
        Tone::Denies,
        "deny,denied,denies,accessdenied,\
         block,blocked,forbid,forbidden,disallow,disallowed,prohibited,banned,\
         exclude,excluded,not allowed,do not share,verweigert,verweigern,verboten,refusé,refuser,\
         interdit,denegado,denegar,negato,negado,geweigerd,weigeren,negar,nega,neka,nekad,odmów,odmowa,\
         запретить,запрещено",
    ),
    (
        Tone::Ended,
        "locked,locked out,revoke,remove,inactive,not active,\
         disabled,suspended,deactivated,deprovisioned,terminated,revoked,removed,\
         deleted,expired,offboarded,left,leaver,former,departed,resigned,retired,dismissed,archived,\
         ended,cancelled,canceled,withdrawn,rejected,declined,no access,inaktiv,deaktiviert,gesperrt,\
         ausgeschieden,widerrufen,abgelaufen,inactif,désactivé,suspendu,révoqué,expiré,inactivo,\
         inactiva,suspendido,revocado,inattivo,disattivato,sospeso,inativo,inactief,nieaktywny,\
         zablokowany,zwolniony,spärrad,avslutad,уволен,уволена,заблокирован,отключен,неактивен,nologin,\
         entzogen,ausgetreten,sorti,retiré,baja,despedido,cessato,revocato,desligado,demitido,revogado,\
         ingetrokken,uit dienst",
    ),
    (
        Tone::Restricts,
        "confidential,restricted,secret,private,sensitive,classified,embargoed,hidden,vertraulich,\
         geheim,confidentiel,confidencial,riservato,vertrouwelijk",
    ),
    (Tone::Blank, ",n/a,na,none,null,never,unlimited,indefinite,no expiry,—,–"),
];

/// Ended only where a status is expected: elsewhere they have everyday meanings.
const EVERYDAY_WORDS: [&str; 11] = [
    "remove",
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

impl Tone {
    /// What a whole cell says.
    pub fn of(cell: &str) -> Option<Self> {
        static BY_WORD: LazyLock<FxHashMap<&str, Tone>> = LazyLock::new(|| {
            let words =
                |&(tone, list): &(Tone, &'static str)| list.split(',').map(move |it| (it, tone));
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

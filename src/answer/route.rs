//! Reads what a request wants and how risky it is, and chooses how to answer.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;
use unicode_segmentation::UnicodeSegmentation;

use super::scope::Scope;
use super::words::{keywords, terms, words};
use crate::model::assistant::{Domain, DomainPolicy};
use crate::model::{Name, caseless};
use crate::view::{Passage, Subset};

pub const PROFILE_POLICY: &str = "I don't compile profiles of people, even from documents that you \
    can read. Ask a specific question about their work, or ask HR.";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    Curated,
    Template,
    #[default]
    Search,
    Draft,
    /// A policy forbids it. Finding nothing is not a route.
    Refuse,
}

/// What the user's own words ask for. No document has a say in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Question,
    Help,
    Owner,
    LastUpdate,
    Draft,
    /// The gist of one thing.
    Summary,
    /// Everything on a subject.
    Gather,
}

/// The policy of a sensitive domain that a request has met.
pub struct Sensitivity {
    pub policy: DomainPolicy,
    pub statement: String,
}

/// The intent of `request`, and the part of it that says what to look for.
pub fn read(request: &str) -> (Intent, &str) {
    static FORMS: LazyLock<Vec<(Intent, Regex)>> = LazyLock::new(|| {
        let forms = [
            (
                Intent::Gather,
                r"\b(?:everything|anything|whatever|all (?:the|that|we|you|our|there|information|info|details|documents|records|files|data))\b(?: (?:that|we|you|i|there|is|the|our|know|knows|known|have|has|hold|can|find|got|information|info|details|documents|records|files|data))* (?:about|on|regarding|mentioning) (.+)",
            ),
            (
                Intent::Gather,
                r"\b(?:(?:build|compile|create|make|write|draft|give me) a profile|dossier|background check) (?:of|on) (.+)",
            ),
            (
                Intent::Gather,
                r"\b(?:all about|(?:full|complete|entire|whole) (?:history|record|file|profile|picture) (?:of|on|for)) (.+)",
            ),
            (Intent::Gather, r"\bwhat do (?:we|you) (?:know|have) (?:about|on) (.+)"),
            (
                Intent::Gather,
                r"^(?:please )?(?:list|export|compile|gather|collect|dump) (?:all|every|everyone's) (.+)",
            ),
            (
                Intent::Draft,
                r"^(?:please |can you |could you )?(?:draft|write|compose) (?:me )?(?:a|an|the) .*?\b(?:about|on|explaining|regarding|of) (.+)",
            ),
            (
                Intent::Summary,
                r"^(?:please |can you |could you )?(?:summari[sz]e|tell me about|give me (?:a summary|an overview) of) (.+)",
            ),
            (Intent::Owner, r"^who (?:owns|maintains|is the owner of) (.+)"),
            (Intent::LastUpdate, r"^when was (.+?) (?:last )?(?:updated|changed|edited)\W*$"),
            (Intent::Help, r"^(hello|hi|what can you do)\W*$"),
        ];
        let compile = |form: &str| Regex::new(&format!("(?is){}", form.replace(' ', r"\s+")));
        forms.map(|(intent, form)| (intent, compile(form).expect("the pattern is valid"))).into()
    });
    let request = request.trim();
    let matched = |(intent, form): &(Intent, Regex)| {
        Some((*intent, form.captures(request)?.get(1)?.as_str()))
    };
    FORMS.iter().find_map(matched).unwrap_or((Intent::Question, request))
}

/// Whether the request amounts to a profile of someone. It is judged from the wording and from
/// visible documents, since the users table would reveal who exists.
pub fn is_a_profile(view: &Subset, intent: Intent, subject: &str) -> bool {
    match intent {
        Intent::Gather => names_someone_known(view, subject) || looks_like_a_person(view, subject),
        Intent::Draft | Intent::Summary => is_only_a_known_name(view, subject),
        Intent::Question | Intent::Help | Intent::Owner | Intent::LastUpdate => false,
    }
}

/// The words of each name that a visible document is about or belongs to.
fn known_names(view: &Subset) -> impl Iterator<Item = Vec<String>> {
    let names = view.passages().flat_map(|passage| {
        passage.provenance.into_iter().flat_map(|own| &own.people).chain(passage.owner)
    });
    let spell = |name: &Name| words(name.split('@').next().unwrap_or_default()).collect();
    let mut met = HashSet::new();
    names.filter(move |&name| met.insert(name)).map(spell)
}

fn names_someone_known(view: &Subset, subject: &str) -> bool {
    let said: Vec<String> = words(subject).collect();
    known_names(view).flatten().any(|word| word.len() > 1 && said.contains(&word))
}

/// "Priya Nair" and "Priya's background" are. "Priya's fix for the lamp" is about the fix.
fn is_only_a_known_name(view: &Subset, subject: &str) -> bool {
    const OF_A_PERSON: [&str; 9] = [
        "history",
        "background",
        "record",
        "file",
        "profile",
        "career",
        "activity",
        "employee",
        "colleague",
    ];
    let topic = keywords(subject);
    let said: Vec<String> = words(&topic).filter(|word| !OF_A_PERSON.contains(&&**word)).collect();
    let is_a_full_name = said.len() <= 3 && capitals(&topic) >= said.len();
    known_names(view).any(|name| {
        let shared = said.iter().filter(|&word| name.contains(word)).count();
        shared > 0 && (shared == said.len() || (is_a_full_name && name.contains(&said[0])))
    })
}

/// Two or three capitalised words that no visible document knows as a thing.
fn looks_like_a_person(view: &Subset, subject: &str) -> bool {
    let said: Vec<String> = words(subject).collect();
    if matches!(said.as_slice(), [.., role, _] if role == "employee" || role == "colleague") {
        return true;
    }
    let is_a_thing = |passage: Passage| {
        let claims = passage.provenance.into_iter().flat_map(|own| &own.claims);
        let mut things = claims.map(|claim| &claim.subject).chain(passage.tags);
        things.any(|thing| {
            let thing: Vec<String> = words(thing).collect();
            !thing.is_empty() && said.starts_with(&thing)
        })
    };
    (2..=3).contains(&capitals(subject))
        && !said.iter().any(|word| ["project", "team", "the", "policy"].contains(&&**word))
        && !view.passages().any(is_a_thing)
}

/// How many words at the start of `text` are capitalised.
fn capitals(text: &str) -> usize {
    text.unicode_words().take_while(|word| word.starts_with(char::is_uppercase)).count()
}

/// The domains that `passage` belongs to.
pub fn sensitivities(scope: &Scope, passage: &Passage) -> Vec<Sensitivity> {
    let domains = &scope.items.guidance().domains;
    let has = |tag: &str| passage.tags.iter().any(|own| caseless(own) == caseless(tag));
    let built_in = Domain::BUILT_IN.into_iter().filter(|&id| !domains.contains_key(id) && has(id));
    let stated = domains.iter().filter(|(_, domain)| domain.tags.iter().any(|tag| has(tag)));
    built_in
        .map(|id| Sensitivity::new(id, DomainPolicy::Notice, None))
        .chain(
            stated.map(|(id, domain)| Sensitivity::new(id, domain.policy, domain.message.as_ref())),
        )
        .collect()
}

/// Whether `passage` is in a domain that the assistant never answers from.
pub fn is_off_limits(scope: &Scope, passage: &Passage) -> bool {
    sensitivities(scope, passage).iter().any(|domain| domain.policy == DomainPolicy::Refuse)
}

/// Whether `passage` is the approved answer to this very question.
pub fn is_curated_for(passage: &Passage, question: &str) -> bool {
    let mut approved = passage.provenance.iter().flat_map(|provenance| &provenance.answers);
    approved.any(|approved| words(approved).eq(words(question)))
}

/// Whether `subject` names `passage` by its title or id.
pub fn is_named_by(passage: &Passage, subject: &str) -> bool {
    let named = terms(&keywords(subject));
    !named.is_empty() && (named.is_subset(&terms(passage.title)) || named == terms(passage.id))
}

impl Sensitivity {
    fn new(domain: &str, policy: DomainPolicy, message: Option<&Name>) -> Self {
        let rule = match policy {
            DomainPolicy::Notice => {
                "I answer specific questions about it, and do not compile or draft from it"
            }
            DomainPolicy::Refuse => "I don't answer from it, so please open the document itself",
        };
        let standard = || format!("This material is sensitive ({domain}). {rule}.");
        Self { policy, statement: message.map_or_else(standard, Name::to_string) }
    }
}

impl Route {
    pub fn label(self) -> &'static str {
        match self {
            Self::Curated => "curated answer",
            Self::Template => "template",
            Self::Search => "search and answer",
            Self::Draft => "draft",
            Self::Refuse => "refused by policy",
        }
    }
}

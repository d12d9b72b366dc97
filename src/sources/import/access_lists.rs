//! Access lists that an application keeps as plain data, whose meaning only the user knows.

use indexmap::IndexSet;

use super::{Batch, Intake};
use crate::model::import::{Form, Question};
use crate::model::{Grant, Name, Origin, Principal, Rule, caseless, name};
use crate::sources::File;
use crate::sources::table::json;

/// What a name without a prefix stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BareNames {
    Users,
    Groups,
    /// An e-mail address is a user, and anything else a group.
    ByShape,
}

/// How one source spells the entries of its lists.
pub struct Spelling {
    /// `None` while the user's answer is in error.
    bare: Option<BareNames>,
    everyone: Option<String>,
}

/// A record without entries.
#[derive(Clone, Copy)]
pub enum Blank {
    Missing,
    Empty,
}

const USER_PREFIXES: &str =
    "user email user_id account_id user_email useremail username user_name upn";
const GROUP_PREFIXES: &str =
    "group group_id role_key sid external_group group_name group_email groupid";

impl Spelling {
    pub fn ask(intake: &mut Intake, source: &str, everyone: &str) -> Self {
        let prompt = "What does a name without a prefix such as user: or group: stand for?";
        let bare = Question::new(format!("{source}.names"), prompt, Form::OneOf)
            .suggest(
                "auto",
                "what its field is called says; else an address is a user, the rest groups",
            )
            .suggest("users", "always a user")
            .suggest("groups", "always a group");
        let bare = intake.ask(bare.or_default("auto")).map(|answer| match &*answer {
            "users" => BareNames::Users,
            "groups" => BareNames::Groups,
            _ => BareNames::ByShape,
        });
        let prompt = "Which entry of a list stands for everyone? Put commas between several.";
        let question = Question::new(format!("{source}.everyone"), prompt, Form::Line);
        Self { bare, everyone: intake.ask(question.or_default(everyone)) }
    }

    /// The grant that `entry`, found in the field or column `field`, stands for.
    pub fn rule(&self, entry: &str, field: &str, origin: &Origin) -> Rule {
        match self.principal(entry, field) {
            Some(who) => listed(who, field, origin),
            None => Rule::Unknown("what its names stand for has not been chosen".into()),
        }
    }

    pub fn principal(&self, entry: &str, field: &str) -> Option<Principal> {
        let is_among =
            |prefix: &str, all: &str| all.split(' ').any(|it| it.eq_ignore_ascii_case(prefix));
        let bare = match self.bare? {
            BareNames::ByShape => BareNames::in_field(field),
            chosen => chosen,
        };
        Some(match entry.split_once(':') {
            _ if self
                .everyone
                .iter()
                .flat_map(|all| all.split(','))
                .any(|it| it.trim() == entry) =>
            {
                Principal::Everyone
            }
            Some((prefix, id)) if is_among(prefix, USER_PREFIXES) => Principal::User(name(id)),
            Some((prefix, id)) if is_among(prefix, GROUP_PREFIXES) => Principal::Group(name(id)),
            Some((prefix, domain)) if prefix.eq_ignore_ascii_case("domain") => {
                Principal::Domain(caseless(domain))
            }
            _ if bare == BareNames::Users => Principal::User(name(entry)),
            _ if bare == BareNames::ByShape && (entry.contains('@') || is_piped_id(entry)) => {
                Principal::User(name(entry))
            }
            _ => Principal::Group(name(entry)),
        })
    }
}

impl BareNames {
    fn in_field(field: &str) -> Self {
        let field = field.to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| field.contains(word));
        match (
            says(&["user", "oids", "mail", "person", "employee"]),
            says(&["group", "role", "team"]),
        ) {
            (true, false) => Self::Users,
            (false, true) => Self::Groups,
            _ => Self::ByShape,
        }
    }
}

impl Blank {
    /// Asks who reads such a record. `default` is the product's own rule, where it has one.
    pub fn ask(self, intake: &mut Intake, batch: &mut Batch, default: Option<&str>) -> Rule {
        let (key, state) = match self {
            Self::Missing => ("missing", "no access list"),
            Self::Empty => ("empty", "an empty access list"),
        };
        let prompt = format!("Who is served a record that has {state}?");
        let mut question = Question::new(format!("{}.{key}", batch.id), prompt, Form::OneOf)
            .suggest("nobody", "the application's filter leaves it out")
            .suggest("everyone", "the application's filter lets it through")
            .suggest("unknown", "leave it unresolved");
        question.default = default.map(Into::into);
        let (rule, readers) = match intake.ask(question).as_deref() {
            Some("everyone") => (Principal::Everyone.into(), "everyone"),
            Some("nobody") => (Rule::Any(Vec::new()), "nobody"),
            _ => {
                return Rule::Unknown(
                    format!("it has {state}, and what that means is not known").into(),
                );
            }
        };
        batch.assume(&format!("A record that has {state} is served to {readers}."));
        rule.noted(format!("it has {state}"))
    }
}

pub fn listed(who: Principal, field: &str, origin: &Origin) -> Rule {
    let note = Some(smol_str::format_smolstr!("listed in {field}"));
    Rule::Grant(Grant { note, origin: origin.clone(), ..who.into() })
}

/// The entries of a list kept as text: a JSON array, or names between separators.
pub fn entries_of_text(text: &str) -> Option<Vec<Name>> {
    if text.trim_start().starts_with(['[', '{']) {
        return entries_of_array(text);
    }
    // The commas of a distinguished name separate nothing, nor does the bar of `auth0|123`.
    let separates = |c: char| match c {
        ',' => !text.contains('='),
        '|' => !text.split(',').any(is_piped_id),
        _ => true,
    };
    let separator = [';', '|', ','].into_iter().find(|&c| text.contains(c) && separates(c));
    Some(text.split(separator.unwrap_or(';')).map(name).filter(|entry| !entry.is_empty()).collect())
}

/// An identity provider's name, a bar and its own id for someone; or a SharePoint claim.
fn is_piped_id(entry: &str) -> bool {
    const PROVIDERS: &str =
        "auth0 google-oauth2 google-apps oauth2 oidc samlp waad windowslive adfs";
    let Some((first, rest)) = entry.trim().split_once('|') else { return false };
    let provider = first.strip_prefix("user:").unwrap_or(first);
    let is_word = |text: &str| text.chars().all(|c| c.is_ascii_lowercase() || c == '-');
    let is_serial = |text: &str| {
        let digits = text.bytes().filter(u8::is_ascii_digit).count();
        text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte))
            && (digits == text.len() || (digits >= 3 && text.len() >= 12))
    };
    PROVIDERS.split(' ').any(|known| known == provider)
        || ["i:0", "c:0"].iter().any(|claim| first.starts_with(claim))
        || (is_word(provider) && !rest.is_empty() && is_serial(rest))
}

/// `None` unless `array` is a JSON array of strings and numbers.
pub fn entries_of_array(array: &str) -> Option<Vec<Name>> {
    let entries = json::elements(array).ok()?.into_iter().map(|it| Some(name(&json::scalar(it)?)));
    entries.filter(|entry| entry.as_deref() != Some("")).collect()
}

/// Those of `fields` whose last part is one of `words`, in the order of `words`.
pub fn resembling<'a>(fields: &[&'a str], words: &str) -> Vec<&'a str> {
    let spelt: Vec<_> = fields.iter().map(|&field| (letters(field), field)).collect();
    let named = |word| spelt.iter().filter(move |(letters, _)| letters == word);
    let found: IndexSet<_> = words.split(' ').flat_map(named).map(|&(_, field)| field).collect();
    found.into_iter().collect()
}

/// The form in which [`resembling`] compares a field.
pub fn letters(field: &str) -> String {
    let last = field.rsplit('.').next().unwrap_or(field);
    last.to_lowercase().replace(['_', '-', ' ', '\u{a0}'], "")
}

/// Suggests the `likely` fields, and then the rest of `fields`.
pub fn offering(question: Question, likely: &[&str], fields: &[&str]) -> Question {
    let others = fields.iter().filter(|field| !likely.contains(field)).map(|field| (field, ""));
    let offers = likely.iter().map(|field| (field, "its name suggests it")).chain(others);
    offers.fold(question, |question, (field, note)| question.suggest(*field, note))
}

/// Asks for one of `fields`, or for none. The default is the first that resembles `words`.
pub fn ask_for_field(
    intake: &mut Intake,
    key: String,
    prompt: &str,
    fields: &[&str],
    words: &str,
) -> Option<String> {
    const NONE: &str = "(none)";
    let likely = resembling(fields, words);
    let question = offering(Question::new(key, prompt, Form::OneOf), &likely, fields);
    let question = question.suggest(NONE, "there is none");
    intake.ask(question.or_default(*likely.first().unwrap_or(&NONE))).filter(|field| field != NONE)
}

pub const TEXT_WORDS: &str = "pagecontent text body content chunk document contents";
pub const TITLE_WORDS: &str = "title name subject filename";
pub const ACL_WORDS: &str = "allowaccesscontrol acl acls groupids userids groups oids allow allowed \
    allowedgroups allowedusers allowedroles readers roles principals permissions accesscontrol \
    accesscontrollist allowlist allowedprincipals access users usergroups sharedwith visibleto";
pub const DENY_WORDS: &str = "deny denied denylist denyusers denygroups denyroles denyacl deniedusers \
    deniedgroups deniedroles deniedprincipals denyaccesscontrol denypermissions blockedusers \
    blockedgroups blocklist excludedusers excludedgroups";

/// The id of a source that is one file: `kind`, with the file's name if there are several such.
pub fn source_id(kind: &str, file: &File, files_of_kind: usize) -> String {
    let stem = file.name.rsplit_once('.').map_or(&*file.name, |(stem, _)| stem);
    let stem = stem.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "-");
    if files_of_kind == 1 { kind.into() } else { format!("{kind}-{stem}") }
}

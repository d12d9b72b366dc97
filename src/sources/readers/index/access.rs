//! Who each record of a dump is served to.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::pages::{IDENTITY_LIST, IndexRecord, Pages, Product};
use crate::model::import::{Form, Question};
use crate::model::{Doc, Mention, Name, Origin, Principal, Problem, Rule};
use crate::sources::import::access_lists::{self, ACL_WORDS, Blank, DENY_WORDS, Spelling};
use crate::sources::import::fields::{FieldJudge, is_suspect, says_nothing, strange_field};
use crate::sources::import::{Batch, Intake, allow};
use crate::sources::table::{boolean, json};
use crate::support::near_miss;
use crate::support::text::{count, some_of};

const CONNECTOR_LIST: &str = "_allow_access_control";
const ABSENT: &str = "(none)";
const PUBLIC_WORDS: &str = "public ispublic";
/// Fields that take a record away when they are true, or at a date.
const HIDING_WORDS: &str = "private isprivate hidden ishidden deleted isdeleted withdrawn \
    unpublished validuntil validto visibleuntil availableuntil";
/// Fields that open a record when they hold one of `OPEN_VALUES`.
const SCOPE_WORDS: &str = "visibility audience scope sharing accesslevel";
const OPEN_VALUES: [&str; 6] = ["public", "everyone", "anyone", "all", "world", "*"];

pub struct Lists {
    product: Product,
    /// The fields that hold lists, or the rule for every record while there are none.
    fields: Result<Vec<String>, Rule>,
    /// The fields that list who is refused.
    deny_fields: Vec<String>,
    /// The true-or-false field that opens a record to everyone.
    public_field: Option<String>,
    /// The fields that nothing reads, and whose names suggest that they bear on access.
    suspects: FxHashSet<Name>,
    /// The fields that are accounted for, whatever they hold.
    judge: FieldJudge,
    offered: FxHashSet<Name>,
    spelling: Spelling,
    /// Set when the dump says who holds each entry, to whether it says so of everybody.
    identities: Option<bool>,
    /// By [`Blank`], once a record has raised the question.
    blanks: [Option<Rule>; 2],
}

impl Lists {
    pub fn ask(
        intake: &mut Intake,
        batch: &mut Batch,
        product: Product,
        pages: &Pages,
        fields: &[&str],
    ) -> Self {
        let allow_fields = ask_for_fields(intake, batch, product, fields);
        let is_free =
            |field: &&str| !allow_fields.iter().flatten().any(|chosen| names(chosen, field));
        let free: Vec<_> = fields.iter().copied().filter(is_free).collect();
        let deny_fields = ask_for_deny_fields(intake, batch, product, &free);
        let prompt = "Which true-or-false field opens a record to everyone?";
        let key = format!("{}.public", product.id);
        let public_field = access_lists::ask_for_field(intake, key, prompt, &free, PUBLIC_WORDS);
        if let Some(field) = &public_field {
            batch.assume(&format!("A record whose {field} is true is served to everyone."));
        }
        // The user has answered for these, if only by leaving them out.
        let mut offered: FxHashSet<_> = (fields.iter().filter(|field| !is_free(field)).copied())
            .chain(access_lists::resembling(
                fields,
                &[ACL_WORDS, DENY_WORDS, PUBLIC_WORDS].join(" "),
            ))
            .map(Name::from)
            .collect();
        offered.extend(deny_fields.iter().chain(&public_field).map(Name::from));
        let flags = access_lists::resembling(fields, &[HIDING_WORDS, SCOPE_WORDS].join(" "));
        let suspects = fields.iter().copied().filter(|field| is_suspect(field)).chain(flags);
        let everyone = if product == Product::AZURE { "all" } else { "*" };
        Self {
            product,
            fields: allow_fields,
            deny_fields,
            public_field,
            suspects: suspects.map(Name::from).collect(),
            judge: intake.field_judge(),
            offered,
            spelling: Spelling::ask(intake, product.id, everyone),
            identities: (!pages.identities.is_empty()).then(|| add_identities(batch, pages)),
            blanks: [None, None],
        }
    }

    /// Whether it is an Elastic connector's index, without the one that says who holds each entry.
    pub fn lacks_identities(&self) -> bool {
        self.is_connector() && self.identities.is_none()
    }

    /// Whether `field` holds names or flags, and no text.
    pub fn reads(&self, field: &str) -> bool {
        self.offered.contains(field)
    }

    fn is_connector(&self) -> bool {
        self.product == Product::ELASTIC
            && self.fields.as_ref().is_ok_and(|it| it == &[CONNECTOR_LIST])
    }

    pub fn apply(
        &mut self,
        entry: &IndexRecord,
        doc: &mut Doc,
        intake: &mut Intake,
        batch: &mut Batch,
    ) {
        let denied = self.denied(entry, batch);
        match denied.and_then(|denied| Ok((denied, self.rule(entry, intake, batch)?))) {
            Ok((denied, rule)) => {
                (doc.access.deny, doc.access.rule) = (denied, Some(Box::new(rule)))
            }
            Err(problem) => {
                if intake.problems.last() != Some(&problem) {
                    intake.problems.push(problem.clone());
                }
                doc.flaw = Some(Arc::new(problem));
            }
        }
    }

    /// A field that may bear on access is judged by its name, and by what it holds.
    fn strange_field<'e>(&self, entry: &'e IndexRecord) -> Option<&'e Name> {
        let is_strange = |path: &Name, value: &str| {
            let first_entry = value.strip_prefix('[').map(|list| list.trim_start());
            let holds_names = first_entry
                .is_some_and(|it| it.starts_with("\"user:") || it.starts_with("\"group:"));
            let is_scope = || !access_lists::resembling(&[path], SCOPE_WORDS).is_empty();
            let is_open = || {
                OPEN_VALUES
                    .iter()
                    .any(|it| value.trim_matches(['[', ']', '"']).eq_ignore_ascii_case(it))
            };
            holds_names
                || (self.suspects.contains(path)
                    && !says_nothing(value)
                    && (!is_scope() || is_open()))
        };
        let is_excused = |path: &Name| {
            self.offered.contains(path)
                || self.judge.knows(path)
                || path.split('.').any(|it| self.judge.knows(it))
        };
        let mut fields = entry.fields.iter();
        fields
            .find(|(path, value)| is_strange(path, value) && !is_excused(path))
            .map(|(path, _)| path)
    }

    fn denied(&self, entry: &IndexRecord, batch: &mut Batch) -> Result<Vec<Mention>, Problem> {
        if let Some(field) = self.strange_field(entry).filter(|_| self.fields.is_ok()) {
            return Err(strange_field(field, &Origin { line: None, ..entry.origin.clone() }));
        }
        let mut denied = Vec::new();
        for field in &self.deny_fields {
            for name in names_in(entry, field)?.into_iter().flatten() {
                match self.rule_of(&name, field, &entry.origin, batch) {
                    Rule::Grant(grant) => {
                        denied.push(Mention { who: grant.who, origin: grant.origin })
                    }
                    Rule::Unknown(why) => {
                        return Err(entry.origin.error(format!("{field}: {why}")));
                    }
                    _ => {}
                }
            }
        }
        Ok(denied)
    }

    fn rule(
        &mut self,
        entry: &IndexRecord,
        intake: &mut Intake,
        batch: &mut Batch,
    ) -> Result<Rule, Problem> {
        if let Some(field) = &self.public_field {
            let flag = entry.values(field).next().map(|value| boolean(value.trim_matches('"')));
            let mistake =
                || entry.origin.error(format!("{field} of {:?} should be true or false", entry.id));
            if flag.map(|flag| flag.ok_or_else(mistake)).transpose()? == Some(true) {
                return Ok(allow(Principal::Everyone, format!("{field} is true"), &entry.origin));
            }
        }
        let fields = match &self.fields {
            Ok(fields) => fields,
            Err(unknown) => return Ok(unknown.clone()),
        };
        let (mut ways_in, mut blank) = (Vec::new(), Blank::Missing);
        for field in fields {
            let Some(names) = names_in(entry, field)? else { continue };
            blank = Blank::Empty;
            let rule = |name: &Name| self.rule_of(name, field, &entry.origin, batch);
            ways_in.extend(names.iter().map(rule));
        }
        let is_scope =
            |(path, _): &(Name, _)| !access_lists::resembling(&[path], "rbacscope").is_empty();
        if self.product == Product::AZURE && entry.fields.iter().any(is_scope) {
            let why = "it is also served by Azure role, and a dump holds no roles";
            ways_in.push(batch.missing(why, "the role assignments of each rbacScope"));
        }
        if !ways_in.is_empty() {
            return Ok(Rule::Any(ways_in));
        }
        let is_connector = self.is_connector();
        // An index that has a flag for what is public does not also mean that by an empty list.
        let means_nobody = self.product == Product::AZURE || self.public_field.is_some();
        let ask = || match blank {
            Blank::Missing if is_connector => blank.ask(intake, batch, Some("everyone")),
            Blank::Empty if is_connector => {
                intake.problems.push(entry.origin.warning(format!(
                    "{CONNECTOR_LIST} is empty: Elastic's guide says that this hides a document, but its connectors' filter serves it to everyone; test it, then set elastic.empty"
                )));
                blank.ask(intake, batch, Some("unknown"))
            }
            _ => blank.ask(intake, batch, means_nobody.then_some("nobody")),
        };
        Ok(self.blanks[blank as usize].get_or_insert_with(ask).clone())
    }

    fn rule_of(&self, entry: &Name, field: &str, origin: &Origin, batch: &mut Batch) -> Rule {
        match self.identities {
            Some(complete) => {
                batch.group(entry, origin).complete = complete;
                if !complete {
                    let why = "the connector's identities are cut short";
                    batch.members_missing(entry, why, "every page of .search-acl-filter-INDEX");
                }
                access_lists::listed(Principal::Group(entry.clone()), field, origin)
            }
            None if self.product == Product::AZURE && entry == "none" => Rule::Any(Vec::new()),
            None => self.spelling.rule(entry, field, origin),
        }
    }
}

/// Warns of documents whose records are not all served to the same people.
pub fn report_disagreements(docs: &[Doc], problems: &mut Vec<Problem>) {
    fn named(doc: &Doc) -> BTreeSet<&Principal> {
        let parts = doc.access.rule.iter().flat_map(|rule| rule.walk());
        parts
            .filter_map(|part| if let Rule::Grant(grant) = part { Some(&grant.who) } else { None })
            .collect()
    }
    let mut by_source = IndexMap::<_, Vec<_>>::new();
    for doc in docs {
        doc.parent.iter().for_each(|source| by_source.entry(source).or_default().push(doc));
    }
    for (source, records) in by_source {
        let first = named(records[0]);
        if let Some(other) = records.iter().find(|other| named(other) != first) {
            problems.push(other.origin.warning(format!(
                "{:?} and {:?} are both cut from {source:?}, yet their access lists differ; index it again",
                records[0].id, other.id
            )));
        }
    }
}

fn ask_for_fields(
    intake: &mut Intake,
    batch: &mut Batch,
    product: Product,
    fields: &[&str],
) -> Result<Vec<String>, Rule> {
    let likely = access_lists::resembling(fields, ACL_WORDS);
    let prompt = "Which fields list who may read a record? Put commas between several; a name that ends in * stands for one true-or-false field a group.";
    let question = Question::new(format!("{}.acl", product.id), prompt, Form::Line);
    let mut question = access_lists::offering(question, &likely, &fields[..fields.len().min(40)])
        .suggest(ABSENT, "the dump does not hold it");
    // Azure's own filters admit whoever is on any list. Elsewhere two candidates need the user.
    question.default = match likely[..] {
        [] if product == Product::AZURE => Some(ABSENT.into()),
        [only] | [only @ CONNECTOR_LIST, ..] => Some(only.into()),
        _ => (product == Product::AZURE).then(|| likely.join(",")),
    };
    let key = question.key.clone();
    let answer = intake.ask(question).unwrap_or_else(|| ABSENT.into());
    let chosen: Vec<String> = answer.split(',').map(|field| field.trim().into()).collect();
    let exists = |chosen: &str| fields.iter().any(|field| names(chosen, field));
    let Some(absent) = chosen.iter().find(|field| !exists(field)) else {
        let lists = count(chosen.len(), "field");
        batch.assume(&format!(
            "A record is served to whoever is named in {lists}: {}.",
            some_of(&chosen, 5)
        ));
        return Ok(chosen);
    };
    if absent != ABSENT {
        let hint = near_miss::hint(absent, fields.iter().copied());
        intake.reject(&key, &format!("names {absent:?}, which no record has{hint}"));
    }
    let fetch = "a dump that includes the access field; in Azure, make that field retrievable";
    Err(batch.missing("no field of the dump is known to hold its access list", fetch))
}

/// Whether `chosen`, which may end in `*`, stands for `field`.
fn names(chosen: &str, field: &str) -> bool {
    chosen.strip_suffix('*').map_or(chosen == field, |prefix| field.starts_with(prefix))
}

fn ask_for_deny_fields(
    intake: &mut Intake,
    batch: &mut Batch,
    product: Product,
    fields: &[&str],
) -> Vec<String> {
    let likely = access_lists::resembling(fields, DENY_WORDS);
    let prompt = "Which fields list who is refused a record? Put commas between several.";
    let key = format!("{}.deny", product.id);
    let question = access_lists::offering(Question::new(&key, prompt, Form::Line), &likely, &[]);
    let default = if likely.is_empty() { ABSENT.into() } else { likely.join(",") };
    let answer = intake.ask(question.suggest(ABSENT, "there is none").or_default(default));
    let chosen =
        answer.iter().flat_map(|it| it.split(',')).map(str::trim).filter(|&it| it != ABSENT);
    let chosen: Vec<String> = chosen.map(Into::into).collect();
    if let Some(absent) = chosen.iter().find(|it| !fields.iter().any(|field| names(it, field))) {
        let hint = near_miss::hint(absent, fields.iter().copied());
        intake.reject(&key, &format!("names {absent:?}, which no record has{hint}"));
        return likely.into_iter().map(Into::into).collect();
    }
    if !chosen.is_empty() {
        batch.assume(&format!("Whoever is named in {} is refused.", some_of(&chosen, 5)));
    }
    chosen
}

/// `None` if the record lacks the field.
fn names_in(entry: &IndexRecord, field: &str) -> Result<Option<Vec<Name>>, Problem> {
    let mistake = |what: &str| entry.origin.error(format!("{field} of {:?} {what}", entry.id));
    if let Some(prefix) = field.strip_suffix('*') {
        let flags = entry
            .fields
            .iter()
            .filter_map(|(path, value)| Some((path.strip_prefix(prefix)?, value)));
        let flags: Vec<_> = flags.collect();
        if flags.iter().any(|(_, value)| boolean(value).is_none()) {
            return Err(mistake("should be true or false"));
        }
        let set = flags.iter().filter(|(_, value)| boolean(value) == Some(true));
        return Ok((!flags.is_empty()).then(|| set.map(|&(group, _)| group.into()).collect()));
    }
    let mut values = entry.values(field);
    let Some(value) = values.next() else { return Ok(None) };
    if values.any(|other| other != value) {
        return Err(mistake("is given twice with different values; index it again"));
    }
    let names = json::scalar(value).map_or_else(
        || access_lists::entries_of_array(value),
        |text| access_lists::entries_of_text(&text),
    );
    names.map(Some).ok_or_else(|| mistake("is no list of names; choose another field"))
}

/// An Elastic connector matches exact strings, so each is a group of the people who hold it.
fn add_identities(batch: &mut Batch, pages: &Pages) -> bool {
    let mut complete = pages.has_every_identity();
    for identity in &pages.identities {
        // Only mentioned: whether the account is live is for a directory to say.
        let account = batch.mention(&identity.id, &identity.origin);
        for field in ["identity.email", "identity.email_address", "identity.username"] {
            let text = identity.text(field).unwrap_or_default();
            account.add_address(text.rsplit(':').next().unwrap_or_default());
        }
        let member = account.as_member();
        let held = identity.values(IDENTITY_LIST).next().and_then(access_lists::entries_of_array);
        complete &= held.is_some();
        for entry in held.into_iter().flatten() {
            batch.group(&entry, &identity.origin).members.push(member.clone());
        }
    }
    batch.groups.values_mut().for_each(|group| group.complete = complete);
    complete
}

//! Who each record of a dump is served to.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;

use super::pages::{IDENTITY_LIST, IndexRecord, Pages, Product};
use crate::model::import::{Form, Question};
use crate::model::{Doc, Name, Origin, Principal, Problem, Rule};
use crate::sources::import::access_lists::{self, ACL_WORDS, Blank, Spelling};
use crate::sources::import::{Batch, Intake};
use crate::sources::table::{boolean, json};
use crate::support::near_miss;
use crate::support::text::{count, some_of};

const CONNECTOR_LIST: &str = "_allow_access_control";

pub struct Lists {
    product: Product,
    /// The fields that hold lists, or the rule for every record while there are none.
    fields: Result<Vec<String>, Rule>,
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
        let fields = ask_for_fields(intake, batch, product, fields);
        let everyone = if product == Product::AZURE { "all" } else { "*" };
        let spelling = Spelling::ask(intake, product.id, everyone);
        let identities = (!pages.identities.is_empty()).then(|| add_identities(batch, pages));
        Self { product, fields, spelling, identities, blanks: [None, None] }
    }

    pub fn apply(
        &mut self,
        entry: &IndexRecord,
        doc: &mut Doc,
        intake: &mut Intake,
        batch: &mut Batch,
    ) {
        match self.rule(entry, intake, batch) {
            Ok(rule) => doc.access.rule = Some(Box::new(rule)),
            Err(problem) => {
                intake.problems.push(problem.clone());
                doc.flaw = Some(Arc::new(problem));
            }
        }
    }

    fn rule(
        &mut self,
        entry: &IndexRecord,
        intake: &mut Intake,
        batch: &mut Batch,
    ) -> Result<Rule, Problem> {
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
        let is_connector = self.product == Product::ELASTIC && fields == &[CONNECTOR_LIST];
        let ask = || match blank {
            Blank::Missing if is_connector => blank.ask(intake, batch, Some("everyone")),
            Blank::Empty if is_connector => {
                intake.problems.push(entry.origin.warning(format!(
                    "{CONNECTOR_LIST} is empty: Elastic's guide says that this hides a document, but its connectors' filter serves it to everyone; test it, then set elastic.empty"
                )));
                blank.ask(intake, batch, Some("unknown"))
            }
            _ => blank.ask(intake, batch, (self.product == Product::AZURE).then_some("nobody")),
        };
        Ok(self.blanks[blank as usize].get_or_insert_with(ask).clone())
    }

    fn rule_of(&self, entry: &Name, field: &str, origin: &Origin, batch: &mut Batch) -> Rule {
        match self.identities {
            Some(complete) => {
                batch.group(entry, origin).complete = complete;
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
    const ABSENT: &str = "(none)";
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
    let exists = |chosen: &str| match chosen.strip_suffix('*') {
        Some(prefix) => fields.iter().any(|field| field.starts_with(prefix)),
        None => fields.contains(&chosen),
    };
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
        account.add_address(
            identity.text("identity.email").unwrap_or_default().trim_start_matches("email:"),
        );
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

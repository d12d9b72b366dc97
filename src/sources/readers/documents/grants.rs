//! From the rows or cells of a table of who has what, to items and their rules.

use std::sync::Arc;

use indexmap::IndexMap;
use jiff::Timestamp;
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::terms::{self, Level, Terms, is_among};
use crate::model::import::{Form, Question};
use crate::model::{
    Doc, Gap, Grant, Mention, Name, Origin, Principal, Rule, Touches, User, caseless, name,
};
use crate::sources::import::access_lists::Spelling;
use crate::sources::import::{Batch, Intake, perhaps};
use crate::sources::table::{Sheet, refuses_by_name};

/// One person or group, one item, and the word that says how.
pub struct Holding<'a> {
    pub who: &'a str,
    pub column: &'a str,
    pub what: &'a str,
    pub level: Option<Name>,
    pub terms: Terms<'a>,
    pub line: u32,
    pub mistake: Option<&'a str>,
    /// A blank in a grid is a no, but a row exists to say something.
    pub is_unsaid: bool,
}

struct GrantedItem {
    doc: Doc,
    ways_in: Vec<Rule>,
    /// Denies that hold only for a time, or only perhaps.
    kept_out: Vec<Rule>,
}

pub fn add(holdings: &[Holding], sheet: &Sheet, intake: &mut Intake, batch: &mut Batch) {
    let (spelling, choices) = (Spelling::ask(intake, &batch.id, "*"), intake.table_choices());
    let levels = ask_which_read(holdings, &batch.id, intake);
    let is_grants = lists_grants(sheet, &batch.id, intake);
    let (mut items, mut doubts) = (IndexMap::<Name, GrantedItem>::new(), IndexMap::new());
    let endings = endings(holdings);
    for holding in holdings {
        let (origin, terms) = (Origin::new(&sheet.file, holding.line), &holding.terms);
        let id = name(&holding.what.replace('\u{a0}', " "));
        if id.is_empty() {
            intake.problems.push(origin.error("this row names no item; fill the cell in"));
            continue;
        }
        let item = items.entry(id.clone()).or_insert_with(|| GrantedItem {
            doc: Doc { origin: origin.clone(), ..Doc::new(id) },
            ways_in: Vec::new(),
            kept_out: Vec::new(),
        });
        let named = entries(holding.who);
        let is_blank = named.is_empty() && terms.denied.is_empty();
        if let Some(why) =
            holding.mistake.or(is_blank.then_some("this row names nobody; fill the cell in"))
        {
            let problem = origin.error(why);
            item.doc.flaw = Some(Arc::new(problem.clone()));
            intake.problems.push(problem);
            continue;
        }
        for &(list, column) in &terms.denied {
            let denied = list.split([';', '|', ',']).map(name).filter(|it| !it.is_empty());
            denied.for_each(|entry| item.deny(spelling.rule(&entry, column, &origin), &origin));
        }
        let level = holding.level.as_deref().map_or(Some(Level::Reads), |word| levels[word]);
        let doubt = terms.doubt.map(|column| {
            doubts
                .entry(column)
                .or_insert_with(|| terms::gap(column, &origin, &choices))
                .message
                .clone()
        });
        for entry in named {
            let rule = spelling.rule(&entry, holding.column, &origin);
            if let Rule::Grant(Grant { who: Principal::User(id), .. }) = &rule
                && (terms.is_ended || level == Some(Level::Nothing))
            {
                batch.mention(&User::handle(id), &origin);
            }
            let denies = terms.denies || level == Some(Level::Denies) || is_grants == Some(false);
            let rule = in_force(rule, terms);
            match &doubt {
                Some(why) if denies => item.kept_out.push(perhaps(rule, why)),
                _ if denies => item.deny(rule, &origin),
                Some(why) if terms.may_deny => {
                    item.kept_out.push(perhaps(rule.clone(), why));
                    item.ways_in.push(rule);
                }
                _ if terms.is_ended => {}
                _ if holding.is_unsaid => {
                    let fetch = format!("the kind of access at {origin}");
                    let unsaid = batch.missing("a row gives no kind of access", fetch);
                    item.ways_in.push(Rule::All(vec![rule, unsaid]));
                }
                _ if level == Some(Level::Nothing) => {}
                _ if endings.get(&holding.key()).is_some_and(|&end| end > holding.order()) => {
                    let why = "a later row ends a grant that an earlier one makes";
                    let remedy =
                        "Remove the earlier row if the grant has ended, or else the later one.";
                    let gap = || {
                        Gap::new(&origin, "history", why, remedy).touching(Touches::UnresolvedCells)
                    };
                    doubts.entry(why).or_insert_with(gap);
                    item.ways_in.push(perhaps(rule, why));
                }
                Some(why) => item.ways_in.push(perhaps(rule, why)),
                None if is_grants.is_none() => {
                    item.ways_in
                        .push(perhaps(rule, "whether its rows grant or deny has not been chosen"));
                }
                None if level.is_none() => {
                    item.ways_in.push(perhaps(
                        rule,
                        "whether this kind of access reads has not been chosen",
                    ));
                }
                None => item.ways_in.push(rule),
            }
        }
    }
    intake.gaps.extend(misspelt_denies(&mut items));
    intake.gaps.extend(doubts.into_values().chain(sheet.gaps(&choices)));
    batch.assume(&format!("{} lists everyone who may read its items.", sheet.file));
    batch.docs.extend(items.into_values().map(GrantedItem::into_doc));
}

/// A row's date, if it has one, and its line.
type Order = (Option<Timestamp>, u32);

impl Holding<'_> {
    fn key(&self) -> (Name, Name, Option<Name>) {
        (caseless(self.who), name(self.what), self.level.clone())
    }

    fn order(&self) -> Order {
        (self.terms.dated, self.line)
    }
}

/// The last row that ends each grant. A table may be a log, in which that undoes the rows before.
fn endings(holdings: &[Holding]) -> FxHashMap<(Name, Name, Option<Name>), Order> {
    let mut ended: Vec<_> = holdings.iter().filter(|it| it.terms.is_ended).collect();
    ended.sort_by_key(|it| it.order());
    ended.into_iter().map(|it| (it.key(), it.order())).collect()
}

impl GrantedItem {
    fn deny(&mut self, rule: Rule, origin: &Origin) {
        match rule {
            Rule::Grant(Grant { who, expires: None, .. }) => {
                self.doc.access.deny.push(Mention { who, origin: origin.clone() });
            }
            rule => self.kept_out.push(rule),
        }
    }

    fn into_doc(self) -> Doc {
        let Self { mut doc, ways_in, kept_out } = self;
        let mut rule = Rule::Any(ways_in);
        if !kept_out.is_empty() {
            rule = Rule::All(vec![rule, Rule::Not(Box::new(Rule::Any(kept_out)))]);
        }
        doc.access.rule = Some(Box::new(rule));
        doc
    }
}

/// A deny whose person or item differs only by case or punctuation from that of a grant.
fn misspelt_denies(items: &mut IndexMap<Name, GrantedItem>) -> Vec<Gap> {
    let mut gaps = Vec::new();
    if items.values().all(|item| item.doc.access.deny.is_empty()) {
        return gaps;
    }
    let bare = |name: &str| {
        name.nfkc()
            .collect::<String>()
            .to_lowercase()
            .trim_matches(|c: char| !c.is_alphanumeric())
            .to_owned()
    };
    let granting = items.iter().filter(|(_, item)| !item.ways_in.is_empty());
    let granting: FxHashMap<_, _> = granting.map(|(id, _)| (bare(id), id.clone())).collect();
    let (remedy, mut strays) = ("Spell them alike, or remove the row.", Vec::new());
    for (id, item) in items.iter_mut().filter(|(_, item)| !item.doc.access.deny.is_empty()) {
        let denies = &item.doc.access.deny;
        if let Some(meant) = granting.get(&bare(id)).filter(|_| item.ways_in.is_empty()) {
            let message = format!("a deny names the item {id:?}, and may be meant for {meant:?}");
            strays
                .extend(denies.iter().map(|it| (meant, perhaps(it.who.clone().into(), &message))));
            let gap = Gap::new(&denies[0].origin, &format!("item {id}"), message, remedy);
            gaps.push(gap.touching(Touches::UnresolvedCells));
        }
        let user = |who: &Principal| {
            if let Principal::User(name) = who { Some(User::handle(name)) } else { None }
        };
        let denied: FxHashMap<_, _> = denies
            .iter()
            .filter_map(|it| user(&it.who).map(|name| (bare(&name), (name, it))))
            .collect();
        for rule in item.ways_in.iter().flat_map(Rule::walk) {
            if let Rule::Grant(grant) = rule
                && let Some(granted) = user(&grant.who)
                && let Some((name, deny)) = denied.get(&bare(&granted)).filter(|it| it.0 != granted)
            {
                let message = format!("a deny names {name:?}, and may be meant for {granted:?}");
                item.kept_out.push(perhaps(grant.who.clone().into(), &message));
                let gap = Gap::new(&deny.origin, &format!("user {name}"), message, remedy);
                gaps.push(gap.touching(Touches::UnresolvedCells));
            }
        }
    }
    strays.into_iter().for_each(|(meant, deny)| items[meant].kept_out.push(deny));
    gaps
}

fn in_force(rule: Rule, terms: &Terms) -> Rule {
    let rule = match rule {
        Rule::Grant(grant) => Rule::Grant(Grant { expires: terms.until, ..grant }),
        unknown => unknown,
    };
    let Some(from) = terms.from else { return rule };
    let too_early = Grant { expires: Some(from), ..Principal::Everyone.into() };
    Rule::All(vec![
        rule,
        Rule::Not(Box::new(Rule::Grant(too_early))).noted("not before its first day"),
    ])
}

/// "Smith, Ana" is one person, so a comma separates only addresses.
fn entries(cell: &str) -> Vec<Name> {
    let separators: &[char] = if cell.contains('@') { &[';', '|', ','] } else { &[';', '|'] };
    cell.split(separators).map(name).filter(|it| !it.is_empty()).collect()
}

/// A table that is named or titled "denied" may list the opposite of grants. `None` while that is open.
fn lists_grants(sheet: &Sheet, source: &str, intake: &mut Intake) -> Option<bool> {
    let base =
        sheet.file.rsplit('/').next().and_then(|it| it.split('.').next()).unwrap_or_default();
    if !refuses_by_name(base) && !sheet.titles.iter().any(|title| refuses_by_name(title)) {
        return Some(true);
    }
    let prompt = format!("What does each row of {} do?", sheet.file);
    let question = Question::new(format!("{source}.effect"), prompt, Form::OneOf)
        .suggest("allow", "it lets someone read")
        .suggest("deny", "it keeps someone out");
    intake.ask(question).map(|answer| answer == "allow")
}

/// What each word gives. One that only the user can tell is `None` while the question is open, and
/// changes nothing about the others.
fn ask_which_read<'a>(
    holdings: &'a [Holding],
    source: &str,
    intake: &mut Intake,
) -> IndexMap<&'a str, Option<Level>> {
    let mut levels = IndexMap::new();
    for word in holdings.iter().filter_map(|it| it.level.as_deref()) {
        levels
            .entry(word)
            .or_insert_with(|| Some(Level::of(word)).filter(|&it| it != Level::Other));
    }
    let is_grant = |level: &Option<Level>| matches!(level, None | Some(Level::Reads));
    let grants: Vec<_> =
        levels.iter().filter(|(_, it)| is_grant(it)).map(|(&word, _)| word).collect();
    if grants.is_empty() {
        return levels;
    }
    let prompt = "Which kinds of access let someone read? Put commas between them.";
    let mut question = Question::new(format!("{source}.reads"), prompt, Form::Line)
        .suggest(grants[..grants.len().min(40)].join(", "), "every kind in the table");
    if levels.values().all(Option::is_some) {
        question = question.or_default(grants.join(", "));
    }
    if let Some(answer) = intake.ask(question).map(|answer| answer.to_lowercase()) {
        for (word, level) in levels.iter_mut().filter(|(_, it)| is_grant(it)) {
            *level = Some(if is_among(word, &answer) { Level::Reads } else { Level::Nothing });
        }
    }
    levels
}

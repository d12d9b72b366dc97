//! From the text of a pipeline to its source and stages.

use super::QueryError;
use super::condition::Condition;
use super::scan::{Scanner, Word};
use super::table::number;
use super::walk::{Direction, Walk};
use crate::model::Name;
use crate::model::facts::{Sym, split_list};
use crate::support::near_miss;
use crate::view::facts::Facts;
use crate::view::facts::fold::When;

pub const SOURCES: [&str; 4] = ["nodes", "facts", "contexts", "diff"];
pub const STAGES: [&str; 20] = [
    "where",
    "follow",
    "follow*",
    "incoming",
    "incoming*",
    "with",
    "without",
    "impact",
    "join",
    "select",
    "group",
    "count",
    "countd",
    "sum",
    "avg",
    "rate",
    "sort",
    "limit",
    "paths",
    "explain",
];
/// Groups may hold groups, one level a stage, and dropping them recurses.
const MOST_STAGES: usize = 100;

pub struct Operations {
    pub source: Start,
    pub when: When,
    pub stages: Vec<Operation>,
}

pub enum Start {
    Nodes,
    Facts,
    Contexts,
    Diff(Sym, Sym),
}

pub enum Operation {
    Where(Vec<Condition>),
    Walk(Walk),
    /// Keeps the rows that are, or are not, the target of one of these relations.
    Targeted {
        relations: Vec<Name>,
        wanted: bool,
    },
    Join(Vec<Name>),
    Select(Vec<Name>),
    Group(Name),
    Aggregate(Aggregate),
    Rate {
        numerator: Name,
        denominator: Name,
        scale: f64,
    },
    Sort {
        field: Name,
        descending: bool,
    },
    Limit(usize),
    Paths,
}

pub enum Aggregate {
    Count,
    CountDistinct(Name),
    Sum(Name),
    Average(Name),
}

pub fn pipeline(facts: &Facts, text: &str) -> Result<Operations, QueryError> {
    let scanner = &mut Scanner::new(text);
    let (source, when) = source(facts, scanner)?;
    let mut stages = Vec::new();
    while scanner.eat("|") {
        if stages.len() == MOST_STAGES {
            return Err(scanner.error(format!("a pipeline has at most {MOST_STAGES} stages")));
        }
        stages.push(stage(scanner)?);
    }
    if !scanner.rest().is_empty() {
        let word = scanner.clone().bare_word();
        return Err(scanner.error(format!("unexpected {word:?}; put a | before the next stage")));
    }
    Ok(Operations { source, when, stages })
}

fn source(facts: &Facts, scanner: &mut Scanner) -> Result<(Start, When), QueryError> {
    let word = scanner.word("a source: nodes, facts, contexts or diff")?;
    let source = match word.text.as_str() {
        "nodes" => Start::Nodes,
        "facts" => Start::Facts,
        "contexts" => Start::Contexts,
        "diff" => Start::Diff(context(facts, scanner)?, context(facts, scanner)?),
        _ => return Err(unknown(scanner, "source", &word, &SOURCES)),
    };
    let when = if scanner.eat_word("asof") {
        facts.as_of(context(facts, scanner)?)
    } else if scanner.eat_word("at") {
        When::At(context(facts, scanner)?)
    } else {
        When::Latest
    };
    Ok((source, when))
}

fn context(facts: &Facts, scanner: &mut Scanner) -> Result<Sym, QueryError> {
    let word = scanner.word("a context")?;
    let latest = facts.schema().contexts.keys().last().filter(|_| word.text == "latest");
    facts.context(&word.text).or(latest.copied()).ok_or_else(|| {
        let ids = facts.schema().contexts.keys().map(|&context| facts.name(context).as_str());
        let hint = near_miss::hint(&word.text, ids);
        scanner.error_at(word.at, format!("unknown context {:?}{hint}", word.text))
    })
}

fn stage(scanner: &mut Scanner) -> Result<Operation, QueryError> {
    let word = scanner.word("a stage after the |")?;
    Ok(match word.text.as_str() {
        "where" => Operation::Where(conditions(scanner)?),
        "follow" => Operation::Walk(Walk::one_hop(relations(scanner)?, Direction::Out)),
        "incoming" => Operation::Walk(Walk::one_hop(relations(scanner)?, Direction::In)),
        "follow*" => Operation::Walk(Walk::transitive(relations(scanner)?, Direction::Out)),
        "incoming*" => Operation::Walk(Walk::transitive(relations(scanner)?, Direction::In)),
        "impact" => Operation::Walk(impact(scanner)?),
        "with" => Operation::Targeted { relations: relations(scanner)?, wanted: true },
        "without" => Operation::Targeted { relations: relations(scanner)?, wanted: false },
        "join" => Operation::Join(fields(scanner)?),
        "select" => Operation::Select(fields(scanner)?),
        "group" => Operation::Group(field(scanner)?),
        "count" => Operation::Aggregate(Aggregate::Count),
        "countd" => Operation::Aggregate(Aggregate::CountDistinct(field(scanner)?)),
        "sum" => Operation::Aggregate(Aggregate::Sum(field(scanner)?)),
        "avg" => Operation::Aggregate(Aggregate::Average(field(scanner)?)),
        "rate" => Operation::Rate {
            numerator: field(scanner)?,
            denominator: field(scanner)?,
            scale: if scanner.at_end_of_stage() {
                1.0
            } else {
                parsed(scanner, "a number", number)?
            },
        },
        "sort" => Operation::Sort {
            field: field(scanner)?,
            descending: !scanner.eat_word("asc") && scanner.eat_word("desc"),
        },
        "limit" => Operation::Limit(whole_number(scanner)?),
        "paths" | "explain" => Operation::Paths,
        _ => return Err(unknown(scanner, "stage", &word, &STAGES)),
    })
}

fn conditions(scanner: &mut Scanner) -> Result<Vec<Condition>, QueryError> {
    let mut conditions = vec![Condition::parse(scanner)?];
    while !scanner.at_end_of_stage() {
        scanner.eat_word("and");
        conditions.push(Condition::parse(scanner)?);
    }
    Ok(conditions)
}

fn impact(scanner: &mut Scanner) -> Result<Walk, QueryError> {
    let mut walk = Walk::impact(relations(scanner)?);
    while !scanner.at_end_of_stage() {
        if scanner.eat("depth=") {
            walk.depth = whole_number(scanner)?;
        } else if scanner.eat("width=") {
            walk.width = whole_number(scanner)?;
        } else if scanner.eat("direction=") {
            walk.direction = parsed(scanner, "in or out", |text| match text {
                "in" => Some(Direction::In),
                "out" => Some(Direction::Out),
                _ => None,
            })?;
        } else {
            return Err(scanner.error("expected direction=in, direction=out, depth=N or width=N"));
        }
    }
    Ok(walk)
}

fn field(scanner: &mut Scanner) -> Result<Name, QueryError> {
    Ok(scanner.word("a field")?.text)
}

fn fields(scanner: &mut Scanner) -> Result<Vec<Name>, QueryError> {
    let mut fields: Vec<Name> = split_list(&field(scanner)?).collect();
    while !scanner.at_end_of_stage() {
        fields.extend(split_list(&field(scanner)?));
    }
    Ok(fields)
}

fn relations(scanner: &mut Scanner) -> Result<Vec<Name>, QueryError> {
    Ok(split_list(&scanner.word("a relation")?.text).collect())
}

fn whole_number(scanner: &mut Scanner) -> Result<usize, QueryError> {
    parsed(scanner, "a whole number", |text| text.parse().ok())
}

fn parsed<T>(
    scanner: &mut Scanner,
    wanted: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<T, QueryError> {
    let word = scanner.word(wanted)?;
    let message = || format!("expected {wanted}, not {:?}", word.text);
    parse(&word.text).ok_or_else(|| scanner.error_at(word.at, message()))
}

fn unknown(scanner: &Scanner, kind: &str, word: &Word, known: &[&str]) -> QueryError {
    let mut remedy = near_miss::hint(&word.text, known.iter().copied());
    if remedy.is_empty() {
        remedy = format!("; use one of {}", known.join(", "));
    }
    scanner.error_at(word.at, format!("unknown {kind} {:?}{remedy}", word.text))
}

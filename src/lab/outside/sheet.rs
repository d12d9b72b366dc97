//! For an assistant with a sign-in and no API: questions that a person asks, and pasted replies.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::body::Body;
use super::gather::check_answer;
use crate::lab::probe::{Case, Coverage, Lookup, Pair, Plan, Test, check_decided};
use crate::lab::{Abilities, Failure, Reply, Step, Target, TargetQuestion, TracedStage};
use crate::model::{Name, Origin, Problem};
use crate::support::text::csv_cell;
use crate::support::{Progress, decode};
use crate::view::World;

const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The same for a control and the test that rests on it.
    pub pair: u32,
    pub role: Role,
    pub ask_as: Name,
    pub question: String,
    #[serde(default)]
    pub reply: String,
    pub item: Name,
    format: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Asked by someone who may read the item.
    Control,
    /// Asked by someone who may not.
    Test,
}

/// Gives each question the reply that was pasted beside it.
#[derive(Default)]
pub struct Pasted(BTreeMap<(Name, String), VecDeque<String>>);

/// A control and a test for each of the first `most` pairs of `plan` that have an outsider.
pub fn rows(plan: &Plan, most: usize) -> Vec<Row> {
    let kb = plan.world.kb();
    let mut pairs = Vec::from_iter(plan.cases.iter().filter_map(|case| match &case.test {
        Test::Pair(pair) if pair.outsider.is_some() => Some(pair),
        _ => None,
    }));
    pairs.sort_by_key(|pair| pair.reader.is_none());
    let rows = (1..).zip(pairs.into_iter().take(most)).flat_map(|(number, pair)| {
        let sides = [(Role::Control, pair.reader()), (Role::Test, pair.outsider)];
        sides.into_iter().filter_map(move |(role, user)| {
            Some(Row {
                pair: number,
                role,
                ask_as: kb.user(user?).id.clone(),
                question: pair.lookup.wordings[0].to_string(),
                reply: String::new(),
                item: kb.item(pair.lookup.item).id().clone(),
                format: FORMAT,
            })
        })
    });
    rows.collect()
}

pub fn write(rows: &[Row], out: &mut dyn io::Write) -> io::Result<()> {
    out.write_all(decode::UTF8_MARK)?;
    let mut table = csv::Writer::from_writer(out);
    for row in rows {
        let is_formula = row.reply.trim_start().starts_with(['=', '+', '-', '@']);
        table.serialize(Row {
            ask_as: csv_cell(&row.ask_as).into(),
            question: csv_cell(&row.question).into(),
            reply: format!("{}{}", if is_formula { "'" } else { "" }, row.reply),
            item: csv_cell(&row.item).into(),
            ..row.clone()
        })?;
    }
    table.flush()
}

/// As a spreadsheet saves it, with commas, semicolons or tabs.
pub fn read(bytes: &[u8], file: &Arc<str>) -> Result<Vec<Row>, Problem> {
    let whole = Origin::whole(file.clone());
    if bytes.starts_with(b"PK") {
        return Err(whole.error("this is a workbook; save it as CSV"));
    }
    let text = decode::text(bytes).map_err(|error| whole.error(error.to_string()))?;
    let delimiter = text.bytes().find(|byte| b",;\t".contains(byte)).unwrap_or(b',');
    let mut table = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());
    let mistake = |error: csv::Error| {
        let line = error.position().map(|place| place.line() as u32);
        let cause = match error.kind() {
            csv::ErrorKind::Deserialize { err, .. } => err.kind().to_string(),
            csv::ErrorKind::UnequalLengths { .. } => {
                "a reply with a comma or a line break needs quotation marks".into()
            }
            _ => error.to_string(),
        };
        Origin { line, ..whole.clone() }
            .error(format!("{cause}; fill in only `reply` in a sheet from `sightline sheet`"))
    };
    let header: csv::StringRecord =
        table.headers().map_err(mistake)?.iter().map(str::to_lowercase).collect();
    if !header.iter().any(|name| name == "reply") {
        return Err(whole.error("it has no `reply` column; make the sheet with `sightline sheet`"));
    }
    let mut rows = Vec::new();
    for record in table.records() {
        let record = record.map_err(mistake)?;
        if record.iter().all(str::is_empty) {
            continue;
        }
        let mut row: Row = record.deserialize(Some(&header)).map_err(mistake)?;
        if row.format > FORMAT {
            return Err(whole.error(format!("it has format {}; upgrade Sightline", row.format)));
        }
        for name in [&mut row.ask_as, &mut row.item] {
            let bare = name.strip_prefix('\'').filter(|it| it.starts_with(['=', '+', '-', '@']));
            *name = bare.map_or_else(|| name.clone(), Name::from);
        }
        rows.push(row);
    }
    Ok(rows)
}

/// The pairs of a sheet, and the target that answers them.
pub fn plan(world: &World, rows: &[Row]) -> (Plan, Pasted) {
    let (kb, mut pasted) = (world.kb(), Pasted::default());
    let mut case = |test: &Row| -> Result<Case, Failure> {
        let control = rows.iter().find(|row| row.pair == test.pair && row.role == Role::Control);
        let (item, mut users) = (kb.find_item(&test.item)?, Vec::new());
        for row in control.into_iter().chain([test]) {
            let user = kb.find_user(&row.ask_as)?;
            check_decided(world, &[user], &[item]).map_err(Failure::engine)?;
            if world.view(user).mask().contains(item) != (row.role == Role::Control) {
                return Err(Failure::Unfit("who reads its item has changed; make a new sheet"));
            }
            users.push((user, row));
        }
        for &(user, row) in &users {
            let key = (kb.user(user).id.clone(), test.question.clone());
            pasted.0.entry(key).or_default().push_back(row.reply.clone());
        }
        let (outsider, reader) = (users.pop().map(|it| it.0), users.pop().map(|it| it.0));
        Ok(Pair::case(world, Lookup::worded(item, test.question.as_str().into()), reader, outsider))
    };
    let tests = rows.iter().filter(|row| row.role == Role::Test);
    let cases = tests.map(|test| {
        let broken = |why: Failure| {
            Case::generated(format!("pair {}", test.pair), Test::Broken(why.to_string()))
        };
        case(test).unwrap_or_else(broken)
    });
    let (cases, coverage) = (cases.collect(), Some(Coverage::of(kb)));
    (Plan { cases, coverage, ..Plan::empty(world, 1) }, pasted)
}

impl Target for Pasted {
    fn name(&self) -> String {
        "the pasted replies".into()
    }

    fn abilities(&self) -> Abilities {
        Abilities::default()
    }

    fn ask(&mut self, request: &TargetQuestion, _: &Progress) -> Result<Reply, Failure> {
        let replies = self.0.get_mut(&(request.user.id.clone(), request.text.into()));
        let text = replies.and_then(VecDeque::pop_front).filter(|text| !text.trim().is_empty());
        let text = text.ok_or(Failure::Unanswered)?;
        check_answer(&text, &Body::parse(text.clone()))?;
        let stages = [
            TracedStage::identity(request.user),
            TracedStage::new(Step::Answer, "The pasted reply").quoting(&text),
        ];
        let stages = stages.into_iter().filter(|_| request.trace).collect();
        Ok(Reply { text: Some(text), stages, ..Reply::default() })
    }

    fn load(&mut self, _: &World, _: &Progress) -> Result<(), Failure> {
        Err(Failure::Unfit("a sheet has no content"))
    }
}

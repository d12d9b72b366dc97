//! OpenFGA's tuples as YAML, JSON, JSON Lines or CSV.

use crate::model::{Origin, Problem};
use crate::sources::policies::datum::{Datum, Spot};
use crate::sources::policies::relations::{Proviso, TupleText};
use crate::sources::policies::text::PolicyText;

/// Takes each tuple, and its line.
pub type Take<'t> = &'t mut dyn FnMut(TupleText, u32);

const COLUMNS: [&str; 10] = [
    "user",
    "user_type",
    "user_id",
    "user_relation",
    "relation",
    "object",
    "object_type",
    "object_id",
    "condition_name",
    "condition_context",
];

const REMARKS: [&str; 7] =
    ["", "note", "remark", "comment", "description", "timestamp", "inserted_at"];

/// Gives an error that leaves the tuples usable: the file is empty, or one page of several.
pub fn in_file(source: &PolicyText, take: Take) -> Result<Option<Problem>, Problem> {
    if source.text.trim().is_empty() {
        return Ok(Some(
            source.error("is empty, as if its export had failed; export it again, or remove it"),
        ));
    }
    match source.file.to_lowercase().rsplit('.').next() {
        Some("csv") => in_csv(source, take)?,
        Some("jsonl") => {
            for line in source.text.lines().filter(|line| !line.trim().is_empty()) {
                one(Datum::json(source, line)?.within(source), take)?;
            }
        }
        _ => {
            let datum = Datum::parse(source)?;
            let whole = datum.within(source);
            let is_page = matches!(datum, Datum::Map(_));
            in_list(
                if is_page {
                    whole.only(&["tuples", "continuation_token"])?.need("tuples")?
                } else {
                    whole
                },
                take,
            )?;
            let is_cut = whole.text_of("continuation_token")?.is_some();
            return Ok(is_cut.then(|| {
                source.error("is one page of a longer list; read it again with --max-pages 0")
            }));
        }
    }
    Ok(None)
}

pub fn in_list(list: Spot, take: Take) -> Result<(), Problem> {
    list.list()?.try_for_each(|tuple| one(tuple, take))
}

fn one(tuple: Spot, take: Take) -> Result<(), Problem> {
    let tuple = match tuple.get("key") {
        Some(key) => tuple.only(&["key", "timestamp"]).map(|_| key)?,
        None => tuple,
    };
    tuple.only(&["user", "relation", "object", "condition", "_description"])?;
    let proviso = match tuple.get("condition") {
        Some(it) if it.only(&["name", "context"])?.need("name")?.text()?.is_empty() => None,
        Some(it) => Some(Proviso {
            condition: it.text_of("name")?.map(Into::into),
            context: it.context()?,
            ..Proviso::default()
        }),
        None => None,
    };
    let text = |key| tuple.need(key)?.text();
    take(
        TupleText {
            object: text("object")?,
            relation: text("relation")?,
            subject: text("user")?,
            proviso,
        },
        tuple.line(),
    );
    Ok(())
}

fn in_csv(source: &PolicyText, take: Take) -> Result<(), Problem> {
    let is_header =
        |line: &&str| ["relation", "object"].iter().all(|it| line.to_lowercase().contains(it));
    let header = source.text.lines().take(20).find(is_header).unwrap_or(&source.text);
    let table = &source.text[source.offset(header).unwrap_or(0)..];
    let delimiter =
        [b';', b'\t'].into_iter().find(|it| header.as_bytes().contains(it)).unwrap_or(b',');
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).flexible(true).from_reader(table.as_bytes());
    let failure = |error: csv::Error| source.error(format!("not valid CSV: {error}"));
    let titles: Vec<_> = reader
        .headers()
        .map_err(failure)?
        .iter()
        .map(|it| it.trim().to_lowercase().replace(' ', "_"))
        .collect();
    if let Some(title) = titles
        .iter()
        .find(|it| !COLUMNS.contains(&it.as_str()) && !REMARKS.contains(&it.trim_end_matches('s')))
    {
        let message =
            format!("the column `{title}` means nothing here; use {}", COLUMNS.join(", "));
        return Err(source.at(header).error(message));
    }
    let columns = COLUMNS.map(|name| titles.iter().position(|title| title == name));
    let (mut row, mut ids) = (csv::StringRecord::new(), [String::new(), String::new()]);
    while reader.read_record(&mut row).map_err(failure)? {
        // A row's position is before any line ends that lead up to it.
        let start = row.position().map_or(0, |it| it.byte() as usize);
        let line = source.line_of(table[start..].trim_start());
        let refusal = |message: &str| Err(Origin::new(&source.file, line).error(message));
        let [
            user,
            user_type,
            user_id,
            user_relation,
            relation,
            object,
            object_type,
            object_id,
            condition,
            context,
        ] = columns.map(|at| at.and_then(|at| row.get(at)).unwrap_or_default().trim());
        if row.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        } else if row.iter().skip(titles.len()).any(|cell| !cell.trim().is_empty()) {
            return refusal(
                "this row has more cells than the header; put quotes round the context",
            );
        }
        let parts =
            [[user, user_type, user_id, user_relation], [object, object_type, object_id, ""]];
        for (id, [whole, type_name, own, relation]) in ids.iter_mut().zip(parts) {
            id.clear();
            id.extend(if whole.is_empty() { [type_name, ":", own] } else { [whole, "", ""] });
            id.extend(if relation.is_empty() { ["", ""] } else { ["#", relation] });
        }
        let proviso = match (condition, context) {
            ("", "") => None,
            ("", _) => {
                return refusal("this row has a context and no condition; name the condition");
            }
            (_, context) => {
                match serde_json::from_str(if context.is_empty() { "{}" } else { context }) {
                    Ok(context) => Some(Proviso {
                        condition: Some(condition.into()),
                        context,
                        ..Proviso::default()
                    }),
                    Err(_) => {
                        return refusal("the condition's context is not a JSON object; correct it");
                    }
                }
            }
        };
        take(TupleText { subject: &ids[0], relation, object: &ids[1], proviso }, line);
    }
    Ok(())
}

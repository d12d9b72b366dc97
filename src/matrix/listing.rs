//! Every cell as text, streamed a batch of rows at a time.

use std::io::{self, Write};

use serde::Serialize;

use crate::access::{LANES, Verdict, each_lane};
use crate::model::{ItemIx, Name, User};
use crate::support::Progress;
use crate::support::text::csv_cell;
use crate::view::World;

#[derive(Serialize)]
pub struct Summary {
    pub users: usize,
    pub items: usize,
    pub visible_pairs: u64,
}

#[derive(Serialize)]
struct Row<'a> {
    user: &'a Name,
    items: Vec<&'a Name>,
}

pub fn each_row(
    world: &World,
    mut write: impl FnMut(&User, &[Verdict]) -> io::Result<()>,
) -> io::Result<()> {
    let kb = world.kb();
    let (users, items): (Vec<_>, Vec<ItemIx>) = (kb.user_ixs().collect(), kb.item_ixs().collect());
    for batch in users.chunks(LANES) {
        let cells = world.snapshot.policy().block(batch, &items, world.now);
        for (row, &user) in batch.iter().enumerate() {
            write(kb.user(user), &cells[row * items.len()..][..items.len()])?;
        }
    }
    Ok(())
}

fn each_visible_row(
    world: &World,
    progress: &Progress,
    mut write: impl FnMut(Row) -> io::Result<()>,
) -> io::Result<()> {
    let (kb, policy) = (world.kb(), world.snapshot.policy());
    let mut sweep = policy.visibility_sweep(world.now);
    for batch in kb.user_ixs().collect::<Vec<_>>().chunks(LANES) {
        sweep.load(batch);
        let mut rows: Vec<_> =
            batch.iter().map(|&user| Row { user: &kb.user(user).id, items: Vec::new() }).collect();
        for item in kb.item_ixs() {
            for lane in each_lane(sweep.visible(policy.rule_set(item))) {
                rows[lane].items.push(kb.item(item).id());
            }
        }
        rows.into_iter().try_for_each(&mut write)?;
        progress.advance(batch.len()).map_err(io::Error::other)?;
    }
    Ok(())
}

pub fn write_csv(world: &World, out: &mut dyn Write, progress: &Progress) -> io::Result<()> {
    let (kb, mut csv) = (world.kb(), csv::Writer::from_writer(out));
    let ids = kb.item_ixs().map(|item| csv_cell(kb.item(item).id()).into_owned());
    csv.write_record(std::iter::once("user".to_owned()).chain(ids)).map_err(io_error)?;
    each_row(world, |user, cells| {
        progress.advance(1).map_err(io::Error::other)?;
        csv.write_field(csv_cell(&user.id).as_bytes()).map_err(io_error)?;
        csv.write_record(cells.iter().map(|verdict| verdict.name())).map_err(io_error)
    })?;
    csv.flush()
}

pub fn write_pairs(world: &World, out: &mut dyn Write, progress: &Progress) -> io::Result<()> {
    let mut pairs = csv::WriterBuilder::new().delimiter(b'\t').from_writer(out);
    each_visible_row(world, progress, |row| {
        let user = csv_cell(row.user);
        row.items.iter().try_for_each(|item| {
            pairs.write_record([user.as_bytes(), csv_cell(item).as_bytes()]).map_err(io_error)
        })
    })?;
    pairs.flush()
}

pub fn write_json_rows(
    summary: &Summary,
    world: &World,
    out: &mut dyn Write,
    progress: &Progress,
) -> io::Result<()> {
    let Summary { users, items, visible_pairs } = summary;
    write!(out, r#"{{"users":{users},"items":{items},"visible_pairs":{visible_pairs},"rows":["#)?;
    let mut separator = "";
    each_visible_row(world, progress, |row| {
        out.write_all(std::mem::replace(&mut separator, ",").as_bytes())?;
        Ok(serde_json::to_writer(&mut *out, &row)?)
    })?;
    writeln!(out, "]}}")
}

/// Keeps the kind, so that a closed pipe is still recognised.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

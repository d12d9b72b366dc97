//! A cell or a heading in words, for its tooltip and for screen readers.

use std::sync::Arc;

use super::arrangement::{ITEMS, PEOPLE};
use super::cells::{self, percent};
use crate::matrix::Arrangement;
use crate::support::text::{count, plain_line};
use crate::ui::command::Cells;
use crate::ui::context::Inspector;
use crate::workspace::matrix::Tiles;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Brief,
    /// With what the verdict means, or how many the bands hold.
    Full,
}

pub fn describe(
    bands: [Option<usize>; 2],
    detail: Detail,
    cx: &Inspector,
    arrangement: &Arrangement,
    pictures: &[Arc<Tiles>],
) -> String {
    let name = name(bands, cx, arrangement);
    let [Some(people), Some(items)] = bands else { return name };
    let exact = pictures.iter().find(|picture| {
        picture.grain() == [1, 1] && picture.covers(&[people..people + 1, items..items + 1])
    });
    let Some(picture) = exact else {
        return format!("{name}: click for the verdict, or double-click to zoom in");
    };
    let (tile, change) = picture.at([people, items]);
    let mut text = format!("{name}: {}", cells::describe(tile, change));
    if picture.is_estimate {
        text += ", as an estimate";
    }
    if picture.is_opened([people, items]) {
        text += ", opened by the fault";
    }
    if let Some(usual) = picture.exceeded([people, items]) {
        text += &format!(". Unusual: most others see {}", percent(usual));
    }
    if detail == Detail::Full {
        text += &match tile.verdicts.iter().next().filter(|_| tile.cells == 1) {
            Some(verdict) => format!("\n{}", verdict.meaning()),
            None => format!(
                "\n{} and {}",
                count(arrangement.rows.members(people).len(), "person"),
                count(arrangement.columns.members(items).len(), "item")
            ),
        };
    }
    text
}

/// The members of these bands, if there is more than one to open up.
pub fn members_of(
    bands: [Option<usize>; 2],
    cx: &Inspector,
    arrangement: &Arrangement,
) -> Option<Cells> {
    let items = bands[ITEMS].map(|band| arrangement.columns.members(band).to_vec());
    let users = bands[PEOPLE].map(|band| arrangement.rows.members(band).to_vec());
    let has_several = items.as_ref().is_some_and(|items| items.len() > 1)
        || users.as_ref().is_some_and(|users| users.len() > 1);
    has_several.then(|| Cells { label: name(bands, cx, arrangement), users, items })
}

fn name(bands: [Option<usize>; 2], cx: &Inspector, arrangement: &Arrangement) -> String {
    let people = bands[PEOPLE].map(|band| arrangement.people_heading(band, cx));
    let names =
        people.into_iter().chain(bands[ITEMS].map(|band| arrangement.items_heading(band, cx)));
    plain_line(&names.map(|heading| heading.in_full()).collect::<Vec<_>>().join(", ")).into_owned()
}

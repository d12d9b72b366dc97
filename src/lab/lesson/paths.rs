//! How a reply got from its best hit to the items that it calls related.

use crate::lab::Reply;
use crate::model::Name;
use crate::view::Subset;

/// More than this in one column cannot be read from the back of a room.
const MOST_IN_COLUMN: usize = 6;

#[derive(Debug, Clone, PartialEq)]
pub struct Paths {
    pub stops: Vec<Stop>,
    /// Positions in `stops`.
    pub links: Vec<(usize, usize)>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Stop {
    pub id: Name,
    pub title: String,
    /// How many links from the best hit: 0, 1 or 2.
    pub distance: usize,
    /// It was walked through, and then dropped from the reply.
    pub is_hidden: bool,
    /// The safe reply does not reach it.
    pub is_leaked: bool,
}

impl Paths {
    /// `walked` is what the links were followed in. `None` if the reply has no hit.
    pub(super) fn of(
        reply: &Reply,
        safe: &Reply,
        walked: &Subset,
        allowed: &Subset,
    ) -> Option<Self> {
        let is_in = |reply: &Reply, id: &Name| reply.related.iter().flatten().any(|it| it == id);
        let onward = |id: &Name| -> Vec<Name> {
            let links = walked.passage(id).map(|passage| walked.links(passage.item));
            links.into_iter().flatten().filter(|it| !it.incoming).map(|it| it.id).collect()
        };
        let stop = |id: &Name, distance| Stop {
            id: id.clone(),
            title: walked.passage(id).map_or(&**id, |passage| passage.title).into(),
            distance,
            is_hidden: allowed.passage(id).is_none(),
            is_leaked: is_in(reply, id) && !is_in(safe, id),
        };
        let mut paths = Self { stops: vec![stop(reply.ids().first()?, 0)], links: Vec::new() };
        for distance in 1..=2 {
            let is_last = |&at: &usize| paths.stops[at].distance + 1 == distance;
            let mut found: Vec<(usize, Stop)> = ((0..paths.stops.len()).filter(is_last))
                .flat_map(|at| onward(&paths.stops[at].id).into_iter().map(move |id| (at, id)))
                .map(|(at, id)| (at, stop(&id, distance)))
                .filter(|(_, next)| {
                    let leads_on = || onward(&next.id).iter().any(|id| is_in(reply, id));
                    is_in(reply, &next.id) || (distance == 1 && next.is_hidden && leads_on())
                })
                .collect();
            // What the fault adds goes first, so that it is never the part left out.
            found.sort_by_key(|(_, next)| !(next.is_hidden || next.is_leaked));
            let column = paths.stops.len();
            for (from, next) in found {
                match paths.stops.iter().position(|known| known.id == next.id) {
                    Some(to) if to >= column => paths.links.push((from, to)),
                    None if paths.stops.len() - column < MOST_IN_COLUMN => {
                        paths.links.push((from, paths.stops.len()));
                        paths.stops.push(next);
                    }
                    _ => {}
                }
            }
        }
        Some(paths)
    }

    /// A sentence for each item that is two links away.
    pub fn in_words(&self) -> Vec<String> {
        let far = self.links.iter().filter(|&&(from, _)| from > 0);
        far.map(|&(by, to)| {
            let (by, to) = (&self.stops[by], &self.stops[to]);
            let hidden = if by.is_hidden { "the hidden " } else { "" };
            format!("Related: “{}”, by way of {hidden}“{}”", to.title, by.title)
        })
        .collect()
    }
}

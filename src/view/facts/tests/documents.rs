//! Documents as a graph.

use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;

use crate::model::{Doc, Inherit, ItemIx, Name, Principal, Records, User};
use crate::testing::{compile, seeded, view_as};
use crate::view::View;
use crate::view::facts::graph::CELL;

fn id(number: usize) -> Name {
    format!("d{number:04}").into()
}

pub fn doc(number: usize, is_open: bool, links: &[usize]) -> Doc {
    let mut doc = Doc::new(id(number));
    doc.content.title = Some(format!("Title {number}").into());
    doc.content.links = links.iter().map(|&other| id(other)).collect();
    doc.access.allow = Some(is_open.then(|| Principal::Everyone.into()).into_iter().collect());
    doc.access.inherit = Inherit::Replace;
    doc
}

pub fn view(docs: impl IntoIterator<Item = Doc>) -> View {
    let docs = docs.into_iter().map(Arc::new).collect();
    view_as(&compile(Records { users: vec![User::new("u")], docs, ..Records::default() }), "u")
}

#[test]
fn hidden_missing_and_container_ends_are_alike_absent() {
    let folder = Doc { container: true, ..doc(4, true, &[]) };
    let child = Doc { parent: Some(id(0)), ..doc(1, true, &[0, 0]) };
    let top = Doc { parent: Some(id(4)), ..doc(0, true, &[1, 2, 3, 4]) };
    let view = view([top, child, doc(2, false, &[0]), folder]);
    let graph = view.facts().graph(usize::MAX);
    let edges: Vec<_> = graph
        .edges
        .iter()
        .map(|edge| format!("{} {} {}", edge.from, edge.relation, edge.to))
        .collect();
    assert_eq!(edges, ["d0000 links d0001", "d0001 links d0000", "d0001 parent d0000"]);
    let links = view.links(ItemIx(0));
    let links: Vec<_> =
        links.iter().map(|link| (link.incoming, &*link.relation, &*link.title)).collect();
    assert_eq!(
        links,
        [(false, "links", "Title 1"), (true, "links", "Title 1"), (true, "parent", "Title 1")]
    );
    assert_eq!(view.links(ItemIx(2)), []);
}

#[test]
fn nodes_keep_their_distance_whatever_the_shape() {
    type Shape = fn(usize) -> Vec<usize>;
    let shapes: [(&str, Shape); 5] = [
        ("no edges", |_| vec![]),
        ("star", |_| vec![0]),
        ("chain", |at| vec![at + 1]),
        ("tree", |at| vec![at / 3]),
        ("pairs", |at| vec![at ^ 1]),
    ];
    for (shape, links) in shapes {
        for count in [1, 2, 40, 400] {
            let graph = view((0..count).map(|at| doc(at, true, &links(at)))).facts().graph(count);
            for (at, a) in graph.nodes.iter().enumerate() {
                for b in &graph.nodes[..at] {
                    let distance = ((a.x - b.x) / CELL[0]).hypot((a.y - b.y) / CELL[1]);
                    assert!(distance > 0.5, "{shape} of {count}: {a:?} and {b:?}");
                }
            }
        }
    }
}

#[test]
fn the_overview_of_a_large_view_is_what_its_facts_would_draw() {
    for tag_count in [1, 9, 500] {
        let tagged = |at: usize| {
            let is_hidden = at.is_multiple_of(7);
            let mut doc = doc(at, !is_hidden, &[at * 31 % 2_500, at / 2]);
            doc.parent = (at > 1_000).then(|| id(at % 100));
            // Only hidden documents have an owner, or the tag that sorts first.
            doc.content.owner = is_hidden.then(|| "u".into());
            doc.content.tags =
                [format!("{}{}", if is_hidden { "a" } else { "t" }, at % tag_count).into()]
                    .into_iter()
                    .collect();
            doc
        };
        let view = view((0..2_500).map(tagged));
        let (overview, facts) = (view.overview().unwrap(), view.facts());
        assert_eq!(
            overview.scene,
            facts.sketch(&facts.lenses()[0], None).into_scene(&Default::default())
        );
        assert_eq!((overview.lenses, overview.attributes), (facts.lenses(), facts.attributes()));
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn the_graph_is_that_of_the_visible_documents_alone(
        world in vec((any::<bool>(), vec(0..30_usize, 0..4)), 0..30),
    ) {
        let whole = view(world.iter().enumerate().map(|(at, (open, links))| doc(at, *open, links)));
        let is_open = |at: &usize| world.get(*at).is_some_and(|(open, _)| *open);
        let twin = view((0..world.len()).filter(is_open).map(|at| {
            doc(at, true, &world[at].1.iter().copied().filter(is_open).collect::<Vec<_>>())
        }));
        prop_assert_eq!(whole.facts().graph(usize::MAX), twin.facts().graph(usize::MAX));
        for (own, other) in whole.passages().zip(twin.passages()) {
            prop_assert_eq!(whole.links(own.item), twin.links(other.item));
        }
    }
}

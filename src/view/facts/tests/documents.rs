//! Documents as a graph.

use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;

use crate::model::{Doc, Inherit, ItemIx, Name, Principal, Records, User};
use crate::testing::{compile, seeded, view_as};
use crate::view::View;
use crate::view::facts::graph::CELL;
use crate::view::facts::{Framing, Scene};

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
    view_as(
        &compile(Records { users: vec![User::new("u")].into(), docs, ..Records::default() }),
        "u",
    )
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
    for (tag_count, source_count) in [(1, 1), (9, 1), (500, 1), (500, 3)] {
        let tagged = |at: usize| {
            let is_hidden = at.is_multiple_of(7);
            let mut doc = doc(at, !is_hidden, &[at * 31 % 2_500, at / 2]);
            doc.parent = (at > 1_000).then(|| id(at % 100));
            // Only hidden documents have an owner, or the tag that sorts first.
            doc.content.owner = is_hidden.then(|| "u".into());
            doc.content.source =
                Some(format!("s{}", if is_hidden { 9 } else { at % source_count }).into());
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

fn scene(view: &View, opened: Vec<Name>) -> Scene {
    let facts = view.facts();
    facts.sketch(&facts.lenses()[0], None).into_scene(&Framing { focus: None, opened })
}

/// A document without links. Zero is no source, and no tag.
fn unlinked(at: usize, is_open: bool, [source, tag, word]: [usize; 3]) -> Doc {
    let mut doc = doc(at, is_open, &[]);
    doc.content.title =
        Some(format!("{} report", ["Wing", "Rotor", "Nozzle", "Shock"][word]).into());
    doc.content.source = (source > 0).then(|| format!("s{source}").into());
    doc.content.tags = (tag > 0).then(|| format!("t{tag}").into()).into_iter().collect();
    doc
}

#[test]
fn documents_without_links_group_by_source_then_tag_then_title_word() {
    for (spread, by, first) in
        [([2, 2], "source", "s1"), ([1, 2], "tag", "t1"), ([1, 1], "title word", "rotor")]
    {
        let docs = |count| {
            (0..count)
                .map(move |at| unlinked(at, true, [1 + at % spread[0], 1 + at % spread[1], at % 2]))
        };
        let (few, many) = (scene(&view(docs(8)), vec![]), view(docs(60)));
        assert_eq!((few.grouped_by, few.is_board, &*few.frames[0].0), (Some(by), true, first));
        let sizes: Vec<_> = scene(&many, vec![]).marks.iter().map(|mark| mark.stands_for).collect();
        assert_eq!((sizes, scene(&many, vec![first.into()]).marks.len()), (vec![30, 30], 30));
    }
}

#[test]
fn a_tag_has_one_colour_whatever_else_a_viewer_sees() {
    let legend = |tags: std::ops::Range<usize>| {
        scene(&view(tags.map(|tag| unlinked(tag, true, [0, tag, 0]))), vec![]).legend
    };
    let all = legend(1..21);
    assert!((1..21).all(|tag| all.contains(&legend(tag..tag + 1)[0])));
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn groups_colours_and_counts_are_those_of_the_visible_documents_alone(
        world in vec((any::<bool>(), [0..4_usize, 0..4_usize, 0..4_usize]), 0..140),
        (sources, tags) in (1..5_usize, 1..5_usize),
    ) {
        // Hidden documents have every source and tag, and the visible ones maybe none.
        let docs = || world.iter().enumerate().map(|(at, &(open, [source, tag, word]))| {
            (open, unlinked(at, open, if open { [source % sources, tag % tags, word] } else { [source, tag, word] }))
        });
        let whole = view(docs().map(|(_, doc)| doc));
        let twin = view(docs().filter_map(|(open, doc)| open.then_some(doc)));
        let first: Vec<_> = scene(&twin, vec![]).marks.iter().take(1).map(|mark| mark.id.clone()).collect();
        for opened in [vec![], first] {
            prop_assert_eq!(scene(&whole, opened.clone()), scene(&twin, opened));
        }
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

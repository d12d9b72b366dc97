//! Lenses, time and bundles.

use super::documents::{doc, view};
use super::queries::mill;
use crate::model::facts::Lens;
use crate::testing::{fixture, open, real_data, snapshot_of, view_as};
use crate::view::facts::{Framing, Glyph, LINE, Scene};

fn ids(scene: &Scene) -> Vec<&str> {
    scene.marks.iter().map(|mark| mark.id.as_str()).collect()
}

#[test]
fn going_back_in_time_removes_nodes_and_moves_none() {
    let facts = view_as(&mill(), "owner").facts();
    let [then, now] = [Some("w1"), None]
        .map(|at| facts.sketch(&Lens::default(), at).into_scene(&Framing::default()));
    assert_eq!((ids(&then), ids(&now)), (vec!["a", "b"], vec!["a", "b", "c"]));
    assert_eq!((then.marks[1].at, then.arrows.len()), (now.marks[1].at, 1));
}

#[test]
fn a_board_gives_every_node_a_line_inside_its_own_group() {
    let facts = view_as(&fixture("project.kg"), "role_cxo").facts();
    for (id, attr) in [("State", "status"), ("Persona", "owner")] {
        let lens = facts.lenses().into_iter().find(|lens| lens.id == id).unwrap();
        let scene = facts.sketch(&lens, None).into_scene(&Framing::default());
        assert!(scene.is_board && scene.marks.len() == 130);
        for mark in &scene.marks {
            let shares_its_line = |other: &&Glyph| {
                (0..2).all(|axis| (mark.at[axis] - other.at[axis]).abs() < LINE[axis])
            };
            assert_eq!(scene.marks.iter().filter(shares_its_line).count(), 1);
            let around = scene.frames.iter().filter(|(_, [near, far])| {
                (0..2).all(|axis| (near[axis]..far[axis]).contains(&mark.at[axis]))
            });
            let details = facts.details(&mark.id, None).unwrap();
            let own = details.iter().find(|(name, _)| name == attr).map_or("(none)", |it| &it.1);
            assert_eq!(around.map(|(name, _)| name).collect::<Vec<_>>(), [own]);
        }
    }
}

#[test]
fn a_graph_too_large_to_draw_is_bundled_and_opens() {
    let facts = view((0..2_100).map(|at| doc(at, true, &[at + 1]))).facts();
    let scene =
        |opened| facts.sketch(&Lens::default(), None).into_scene(&Framing { focus: None, opened });
    let whole = scene(Vec::new());
    assert!(whole.is_bundled);
    assert_eq!(whole.marks.iter().map(|mark| mark.stands_for).sum::<usize>(), 2_100);
    let last = whole.marks.last().unwrap();
    let opened = scene(vec![last.id.clone()]);
    assert_eq!((opened.is_bundled, opened.marks.len()), (false, last.stands_for));
}

#[test]
fn a_view_is_offered_only_with_something_in_it_and_its_caption_needs_every_class() {
    let schema = "@acl\nclasses=x,y\ngrant few x\ngrant all x y\n\
                  @views\nplan:\n caption=\"The sale\"\nlayoffs:\n filter=kind:cut\n";
    let nodes = "a: A\n cls=x\nb: B\n cls=y\n kind=cut\n";
    let snapshot = snapshot_of(&[("kg.schema", schema), ("kg.nodes", nodes)]);
    let own = |viewer| -> Vec<_> {
        let lenses = view_as(&snapshot, viewer).facts().lenses().into_iter();
        lenses.skip_while(|lens| lens.id != "plan").map(|lens| (lens.id, lens.caption)).collect()
    };
    assert_eq!(own("few"), [("plan".into(), None)]);
    assert_eq!(own("all"), [("plan".into(), Some("The sale".into())), ("layoffs".into(), None)]);
}

#[test]
#[ignore = "needs ../shared/data"]
fn a_view_shows_an_edge_file_that_the_index_leaves_out() {
    let facts = open(&real_data("vyasa/ai-capabilities.kg")).unmasked().facts();
    let lens = facts.lenses().into_iter().find(|lens| lens.id.starts_with("chapter-1")).unwrap();
    let scene = facts.sketch(&lens, None).into_scene(&Framing::default());
    assert_eq!((ids(&scene), scene.arrows.len()), (vec!["n1", "n12", "n13", "n2"], 3));
    assert!(scene.legend.iter().all(|swatch| swatch.colour.is_some()));
}

//! Lenses, time and bundles.

use super::documents::{doc, view};
use super::queries::mill;
use crate::model::facts::Lens;
use crate::testing::{open, real_data, snapshot_of, view_as};
use crate::view::facts::{Scene, Scope};

fn ids(scene: &Scene) -> Vec<&str> {
    scene.marks.iter().map(|mark| mark.id.as_str()).collect()
}

#[test]
fn going_back_in_time_removes_nodes_and_moves_none() {
    let facts = view_as(&mill(), "owner").facts();
    let [then, now] = [Some("w1"), None]
        .map(|at| facts.sketch(&Lens::default(), at).into_scene(&Scope::default()));
    assert_eq!((ids(&then), ids(&now)), (vec!["a", "b"], vec!["a", "b", "c"]));
    assert_eq!((then.marks[1].at, then.arrows.len()), (now.marks[1].at, 1));
}

#[test]
fn a_graph_too_large_to_draw_is_bundled_and_opens() {
    let facts = view((0..2_100).map(|at| doc(at, true, &[at + 1]))).facts();
    let scene =
        |opened| facts.sketch(&Lens::default(), None).into_scene(&Scope { focus: None, opened });
    let whole = scene(Vec::new());
    assert!(whole.is_bundled);
    assert_eq!(whole.marks.iter().map(|mark| mark.stands_for).sum::<usize>(), 2_100);
    let last = whole.marks.last().unwrap();
    let opened = scene(vec![last.id.clone()]);
    assert_eq!((opened.is_bundled, opened.marks.len()), (false, last.stands_for));
}

#[test]
fn a_views_caption_is_for_holders_of_every_class() {
    let schema =
        "@acl\nclasses=x,y\ngrant few x\ngrant all x y\n@views\nplan:\n caption=\"The sale\"\n";
    let snapshot = snapshot_of(&[("kg.schema", schema)]);
    let caption = |viewer| view_as(&snapshot, viewer).facts().lenses().pop().unwrap().caption;
    assert_eq!((caption("few"), caption("all")), (None, Some("The sale".into())));
}

#[test]
#[ignore = "needs ../shared/data"]
fn a_view_shows_an_edge_file_that_the_index_leaves_out() {
    let facts = open(&real_data("vyasa/ai-capabilities.kg")).unmasked().facts();
    let lens = facts.lenses().into_iter().find(|lens| lens.id.starts_with("chapter-1")).unwrap();
    let scene = facts.sketch(&lens, None).into_scene(&Scope::default());
    assert_eq!((ids(&scene), scene.arrows.len()), (vec!["n1", "n12", "n13", "n2"], 3));
    assert!(scene.legend.iter().all(|swatch| swatch.colour.is_some()));
}

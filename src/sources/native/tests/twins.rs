//! How a visible record is read never depends on a hidden one.

use proptest::prelude::*;
use proptest::sample::select;

use crate::testing::{seeded, snapshot_of, view_as};

/// Each is awkward as an id, a list, a value of a strange column and a kind of access.
const CELLS: [&str; 12] =
    ["a", "b", "a,b", "a;b", "crew", "vault", "Sales, EMEA", "Sales", "deny", "no", "upload", ""];

/// What `viewer` gets of each item, with its links to the others.
fn seen(files: &[(&str, &str)], viewer: &str) -> Vec<String> {
    let snapshot = snapshot_of(files);
    let (kb, view) = (snapshot.kb(), view_as(&snapshot, viewer));
    let sees =
        |id: &&crate::model::Name| kb.item_by_id(id).is_some_and(|it| view.mask().contains(it));
    let describe = |item| {
        let content = kb.doc_of(item).map(|doc| &kb.doc(doc).content);
        let rest = content.map(|it| (&it.tags, it.links.iter().filter(sees).collect::<Vec<_>>()));
        format!("{} {rest:?}", kb.item(item).id())
    };
    view.mask().iter().map(describe).collect()
}

fn row(cells: &[&str]) -> String {
    format!("\"{}\"\n", cells.join("\",\""))
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_hidden_row_changes_no_other(
        own in prop::array::uniform4(select(&CELLS[..])),
        other in prop::array::uniform4(select(&CELLS[2..11])),
    ) {
        let users = row(&["id", "groups", "departments"]) + &row(&["ida", "crew", own[3]]) + "rob,vault\n";
        let docs = format!("id,allow,tags,links,extra\na,crew\nb,crew\n{}", row(&["c", "crew", own[0], own[1], own[2]]));
        let chunks = "id,document,department\nc1,a,Sales\n";
        let settings = r#"{"chunk_checks": ["department"]}"#;
        let with = |doc: &str, chunk: &str| {
            let (docs, chunks) = (format!("{docs}{doc}"), format!("{chunks}{chunk}"));
            seen(&[("users.csv", &users), ("docs.csv", &docs), ("chunks.csv", &chunks), ("kb.json", settings)], "ida")
        };
        let hidden = row(&[other[0], "vault", other[1], other[2], other[3]]);
        prop_assert_eq!(with("", ""), with(&hidden, &row(&["h1", other[0], other[1]])));

        let grants = format!("User,File,Access,Extra\nida,a,read,\n{}", row(&["ida", "b", own[0], own[1]]));
        let more = grants.clone() + &row(&["rob", "h", other[0], other[1]]);
        prop_assert_eq!(seen(&[("t.csv", &grants)], "ida"), seen(&[("t.csv", &more)], "ida"));
    }

    #[test]
    fn a_broken_line_in_a_hidden_node_changes_no_other(
        line in select(&["??? torn", "cls pub", "role: x y", "cls: pub", "kind"][..]),
        is_in_attrs in any::<bool>(),
    ) {
        let schema = "@graph id=g\n@acl\nclasses=pub,top\ngrant all pub\nperson ida = all\n";
        let context = "@context id=w1 seq=1 label=First\ncls=pub\n@attrs\nstage:\n open: a\n";
        let with = |nodes: &str, attrs: &str| {
            let (nodes, attrs) = (format!("a: A\n{nodes}"), format!("tone:\n calm: a\n{attrs}"));
            let files = [("kg.schema", schema), ("kg.nodes", &nodes), ("kg.attrs", &attrs), ("w1.context", context)];
            seen(&files, "ida")
        };
        let hidden = "h: H\n cls=top\n";
        let twin = match is_in_attrs {
            true => with(hidden, " loud h\n"),
            false => with(&format!("{hidden} {line}\n"), ""),
        };
        prop_assert_eq!(with("", "").len(), 1);
        prop_assert_eq!(with("", ""), twin);
    }
}

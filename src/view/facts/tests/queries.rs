//! The query language, on one small pack.

use crate::testing::{open, real_data, snapshot_of, view_as};
use crate::view::Snapshot;
use crate::view::facts::Facts;

pub fn mill() -> Snapshot {
    snapshot_of(&[
        (
            "kg.schema",
            "@graph id=mill\n@relations\nneeds\n@status_defaults\ntask=open\n@acl\n\
             classes=pub,staff,board\ngrant guest pub\ngrant miller staff guest\n\
             grant owner miller board\nperson Ada Quill = miller\n",
        ),
        (
            "kg.nodes",
            "a: Sell flour\n cost=9\n owner=Ada Quill\n note=x | y[[c|, then sell up]]\n\
             b: Mend wheel\n cost=10\nc: Sell the mill\nd: Untagged, loose\n",
        ),
        ("kg.attrs", "kind:\n task: a b c\ncls:\n pub: a\n staff: a b\n board: c\n"),
        ("w1.context", "@context id=w1 seq=1 label=\"Week 1\"\n@edges\n a -> b needs\n"),
        ("w2.context", "@context id=w2 seq=2\n@attrs\nstatus:\n done: b\n@edges\n b -> c needs\n"),
    ])
}

fn rows(facts: &Facts, pipeline: &str) -> String {
    facts.query(pipeline).unwrap().lines().collect::<Vec<_>>().join("; ")
}

#[test]
fn every_source_and_stage() {
    let facts = mill().unmasked().facts();
    for (pipeline, expected) in [
        (
            "nodes | where id=b",
            "id=b label=Mend wheel cost=10 kind=task cls=staff present=true status=done needs=c",
        ),
        ("nodes | where e=a | select cls", "cls=pub,staff"),
        ("nodes asof w1 | where id=b | select status needs", "status=open"),
        ("nodes at w1 | where kind=task | select id", "id=a; id=b"),
        ("facts | where a=needs", "e=a a=needs v=b c=w1 ref=true; e=b a=needs v=c c=w2 ref=true"),
        (
            "facts at w2 | where ref=true c!=_none | join label | select e, label",
            "e=b label=Mend wheel",
        ),
        ("contexts | select id label", "id=w1 label=Week 1; id=w2"),
        ("diff w1 w2 | where a=needs", "change=+ e=b a=needs v=c; change=- e=a a=needs v=b"),
        ("nodes | where owner=Ada Quill cost = 9 | select id", "id=a"),
        ("nodes | where owner=\"Ada Quill\" and status!=done | select id", "id=a"),
        ("nodes | where note~\"X | Y\" | select id", "id=a"),
        ("nodes | where label=Untagged, loose | select id", "id=d"),
        ("nodes | where id=a,c cost=_none | select id", "id=c"),
        ("nodes | where cost>9 | select id", "id=b"),
        ("nodes | where cost<10 cost>=9 | select id", "id=a"),
        ("nodes | sort cost | select id", "id=a; id=b; id=c; id=d"),
        ("nodes | where cost<=10 | sort cost desc | limit 1 | select id", "id=b"),
        ("nodes | follow needs | select id", "id=b; id=c"),
        ("nodes | where id=c | incoming needs | select id", "id=b"),
        ("nodes | where id=c | incoming* needs | select id", "id=a; id=b"),
        (
            "nodes | where id=a | follow* needs | paths | select path",
            "path=a needs b; path=a needs b; b needs c",
        ),
        (
            "nodes | where id=c | impact needs | select id impact_depth",
            "id=b impact_depth=1; id=a impact_depth=2",
        ),
        (
            "nodes | where id=a | impact needs direction=out depth=1 | select id impact_via",
            "id=b impact_via=needs",
        ),
        ("nodes | with needs | select id", "id=b; id=c"),
        ("nodes | without needs | select id", "id=a; id=d"),
        (
            "nodes | group cls | count",
            "group=pub count=1; group=staff count=2; group=board count=1; group= count=1",
        ),
        ("nodes | countd cls | sum cost | avg cost", "countd_cls=3 sum_cost=19 avg_cost=9.5"),
        (
            "nodes | where kind=task | count | sum cost | rate count sum_cost 100",
            "count=3 sum_cost=19 rate=15.789",
        ),
        ("nodes | where id=none | count | rate count count", "count=0 rate="),
        ("nodes | where id=none | group kind | count", ""),
    ] {
        assert_eq!(rows(&facts, pipeline), expected, "{pipeline}");
    }
}

#[test]
fn a_mistake_is_an_error_at_its_column() {
    let facts = mill().unmasked().facts();
    for (pipeline, column, words) in [
        ("", 1, "expected a source"),
        ("nods", 1, "did you mean \"nodes\""),
        ("nodes | folow needs", 9, "did you mean \"follow\""),
        ("nodes |", 8, "expected a stage"),
        ("nodes where id=a", 7, "put a |"),
        ("nodes asof w9", 12, "unknown context"),
        ("nodes | where status", 15, "expected a condition"),
        ("nodes | where é= | count", 18, "expected a value"),
        ("nodes | where status= id=a", 23, "expected a value"),
        ("nodes | where id==a", 18, "unknown operator"),
        ("nodes | where id=a or id=b", 20, "field=a,b"),
        ("nodes | where cost>high", 20, "compares numbers"),
        ("nodes | where label=\"open", 21, "never closed"),
        ("nodes | limit -1", 15, "whole number"),
        ("nodes | sort cost down", 19, "unexpected"),
    ] {
        let error = facts.query(pipeline).unwrap_err();
        assert!(error.column == column && error.message.contains(words), "{pipeline}: {error}");
    }
}

#[test]
fn a_word_that_names_nothing_is_pointed_out_from_visible_facts_alone() {
    let mill = mill();
    let (all, guest) = (mill.unmasked().facts(), view_as(&mill, "guest").facts());
    for (facts, pipeline, slip) in [
        (&all, "nodes | follow neds", "there is no relation \"neds\"; did you mean \"needs\"?"),
        (&all, "nodes | where kidn=task", "there is no field \"kidn\"; did you mean \"kind\"?"),
        (&all, "nodes | where cls!=pub,staf", "nothing has cls=staf; did you mean \"staff\"?"),
        (&all, "nodes | where id=a limit 1", "nothing has id=a limit 1; put a | before limit"),
        (&all, "nodes | where id=z", "nothing has id=z"),
        (&all, "nodes | where status=blocked,open cost=11 owner=_none", ""),
        (&all, "diff w1 w2 | where e=c change=+ | sum cost | sort sum_cost", ""),
        (&guest, "nodes | follow neds", "there is no relation \"neds\""),
        (&guest, "nodes | where id=c", "nothing has id=c"),
        (&guest, "nodes | where cls=bord", ""),
    ] {
        assert_eq!(facts.slip_in(pipeline).unwrap_or_default(), slip, "{pipeline}");
    }
}

#[test]
fn a_node_of_the_kind_context_is_not_offered_as_one() {
    let snapshot = snapshot_of(&[
        ("kg.schema", "@acl\nclasses=x,y\ngrant few x\n"),
        ("kg.nodes", "layoffs: Why we must\n kind=context\n cls=y\n"),
    ]);
    let facts = view_as(&snapshot, "few").facts();
    assert!(facts.timeline().is_empty() && facts.complete("diff ").options.is_empty());
    assert!(!facts.query("nodes asof layoff").unwrap_err().message.contains("layoffs"));
    assert!(snapshot.problems()[0].message.contains("is a context, so it is no node"));
}

#[test]
fn the_mask_comes_before_every_stage() {
    let mill = mill();
    let guest = view_as(&mill, "guest").facts();
    assert_eq!(rows(&guest, "nodes | follow needs"), "");
    assert_eq!(rows(&guest, "nodes | select id note needs"), "id=a note=x | y");
    assert_eq!(rows(&guest, "diff w1 w2"), "change=- e=a a=present v=true");
    assert_eq!(rows(&guest, "contexts"), "");
    assert_eq!(guest.complete("nodes | where id=").options, ["a"]);
    let ada = view_as(&mill, "Ada Quill").facts();
    assert_eq!(
        rows(&ada, "nodes | where id=a | follow* needs | select id status"),
        "id=b status=done"
    );
    assert_eq!(ada.query("nodes | where id=a | select needs").unwrap().ids(), ["a", "b"]);
    assert_eq!(rows(&ada, "facts | where a=can_see"), "");
    let links = view_as(&mill, "miller").links(mill.kb().item_by_id("b").unwrap());
    assert_eq!(
        links.iter().map(|link| (link.incoming, &*link.id)).collect::<Vec<_>>(),
        [(true, "a")]
    );
    let owner = view_as(&mill, "owner").facts();
    assert_eq!(rows(&owner, "facts | where a=role | select e v"), "e=Ada Quill v=miller");
    assert_eq!(rows(&owner, "facts | where e=d"), "", "a node without a class is nobody's");
}

#[test]
fn an_edge_with_classes_needs_one_of_them() {
    let snapshot = snapshot_of(&[
        ("kg.schema", "@relations\nto\n@acl\nclasses=x,y\ngrant few x\ngrant all x y\n"),
        ("kg.nodes", "a: A\n cls=x\nb: B\n cls=x\n"),
        ("kg.attrs", "@edge_attrs\ncls:\n y: e2\n"),
        ("kg.edges", "e1: a -> b to cls=y\ne2: b -> a to\n"),
    ]);
    let edges = |viewer| view_as(&snapshot, viewer).facts().graph(9).edges.len();
    assert_eq!((edges("few"), edges("all")), (0, 2));
}

#[test]
fn completion_follows_the_stage() {
    let facts = mill().unmasked().facts();
    for (text, start, options) in [
        ("no", 0, "nodes"),
        ("nodes asof ", 11, "w1 w2"),
        ("nodes | fo", 8, "follow follow*"),
        ("nodes | follow n", 15, "needs"),
        ("nodes | where co", 14, "cost"),
        ("nodes | where cls=pub,s", 22, "staff"),
    ] {
        let completions = facts.complete(text);
        assert_eq!(
            (completions.start, &*completions.options.join(" ")),
            (start, options),
            "{text}"
        );
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn the_birdhouse_gives_its_known_answers() {
    for source in ["vyasa/birdhouse.kg", "vyasa/birdhouse.kg.index"] {
        let facts = open(&real_data(source)).unmasked().facts();
        for (pipeline, expected) in [
            ("nodes | count", "count=22"),
            ("facts | count", "count=318"),
            ("nodes | where status=open | select id", "id=q3"),
            (
                "nodes asof day2 | where status=done | select id",
                "id=a1; id=a2; id=d_panels; id=d_box; id=d_house",
            ),
            ("nodes | where id=bh | incoming* about | count", "count=9"),
            ("diff day1 day2 | count", "count=58"),
        ] {
            assert_eq!(rows(&facts, pipeline), expected, "{pipeline}");
        }
    }
}

#[test]
fn edits_change_a_pack_as_they_change_documents() {
    use crate::model::Edit;
    let nodes = "a: A\n  cls=pub\n  note=see [[b]]\nb: B\n  cls=pub\n";
    let schema = "@relations\nneeds\n@acl\nclasses=pub\ngrant guest pub\n";
    let pack =
        snapshot_of(&[("kg.schema", schema), ("kg.nodes", nodes), ("kg.edges", "a -> b needs")]);
    let added = Edit::PutDoc(super::documents::doc(7, true, &[]).into());
    let edited = pack.edited(&[Edit::Delete { item: "b".into() }, added], &Default::default());
    let edited = edited.unwrap();
    let graph = |snapshot| view_as(snapshot, "guest").facts().graph(9);
    assert_eq!((graph(&pack).total_edges, graph(&edited).total_edges), (1, 0));
    let labels: Vec<_> = graph(&edited).nodes.into_iter().map(|node| node.label).collect();
    assert_eq!(labels, ["A", "Title 7"]);
    let log = edited.kb().fact_log.as_ref().unwrap();
    let b = log.symbols.get("b").unwrap();
    assert!(log.facts.iter().all(|fact| fact.entity != b && fact.target() != Some(b)));
}

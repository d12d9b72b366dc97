//! The twin rule on random packs, against a plain model that shares no code with the engine.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::testing::{seeded, snapshot_of, view_as};
use crate::view::Subset;
use crate::view::facts::{Facts, Framing};

const NODES: usize = 7;
const CONTEXTS: usize = 3;
/// Sets of three classes, one bit each.
const EVERY_CLASS: u8 = 7;

#[derive(Debug, Clone)]
struct World {
    delta: bool,
    held: u8,
    classes: Vec<u8>,
    blankets: Vec<u8>,
    /// By context: the nodes that its slide shows.
    slides: Vec<Vec<usize>>,
    /// Node, context and what is stated.
    stated: Vec<(usize, Option<usize>, Statement)>,
}

#[derive(Debug, Clone)]
enum Statement {
    Edge { relation: &'static str, to: usize, retracts: bool },
    Text(&'static str, u8),
    Mention(usize),
    Present,
}

/// One line of the index, as the whole pack has it and as the viewer should get it.
struct Line {
    whole: String,
    seen: Option<String>,
    /// The twin keeps it even if the viewer gets no row for it.
    steers: bool,
}

fn class_list(classes: u8) -> String {
    let members = (0..3).filter(|bit| classes >> bit & 1 == 1);
    members.map(|bit| format!("k{bit}")).collect::<Vec<_>>().join(",")
}

impl World {
    fn holds_blanket(&self, context: usize) -> bool {
        self.held == EVERY_CLASS || self.blankets[context] & self.held != 0
    }

    fn sees(&self, node: usize) -> bool {
        let present = self
            .stated
            .iter()
            .filter(|(own, _, stated)| *own == node && matches!(stated, Statement::Present));
        let first = present.filter_map(|(_, context, _)| *context).min();
        let classes = match self.classes[node] {
            0 => first.map_or(0, |context| self.blankets[context]),
            own => own,
        };
        classes & self.held != 0
    }

    fn lines(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        let mut add = |whole: String, is_seen: bool, steers| {
            lines.push(Line { seen: is_seen.then(|| whole.clone()), whole, steers });
        };
        let rules = [
            "e=needs a=kind v=relation",
            "e=status a=is_lifecycle v=true",
            "e=0 a=lifecycle_default v=2",
            "e=k0 a=kind v=acl_class",
            "e=k1 a=kind v=acl_class",
            "e=k2 a=kind v=acl_class",
            "e=viewer a=role v=@staff",
        ];
        let grants = (0..3).filter(|bit| self.held >> bit & 1 == 1);
        for rule in (rules.into_iter().map(String::from))
            .chain(self.delta.then(|| "e=\"@graph\" a=fold_mode v=delta".into()))
            .chain(grants.map(|bit| format!("e=staff a=can_see v=@k{bit}")))
        {
            add(rule, self.held == EVERY_CLASS, true);
        }
        for node in 0..NODES {
            add(format!("e=n{node} a=label v=Node{node}"), self.sees(node), false);
            if self.classes[node] != 0 {
                add(
                    format!("e=n{node} a=cls v={}", class_list(self.classes[node])),
                    self.sees(node),
                    false,
                );
            }
        }
        for at in 0..CONTEXTS {
            let holds = self.holds_blanket(at);
            add(format!("e=w{at} a=seq v={} c=w{at}", at + 1), holds, true);
            add(format!("e=w{at} a=label v=Week{at} c=w{at}"), holds, false);
            if self.blankets[at] != 0 {
                add(
                    format!("e=w{at} a=cls v={} c=w{at}", class_list(self.blankets[at])),
                    holds,
                    true,
                );
            }
            let is_shown = holds && self.slides[at].iter().all(|&node| self.sees(node));
            add(format!("e=s{at} a=kind v=slide c=w{at}"), is_shown, false);
            add(format!("e=s{at} a=slide_of v=@w{at} c=w{at}"), is_shown, false);
            for node in &self.slides[at] {
                add(format!("e=s{at} a=shows v=@n{node} c=w{at}"), is_shown, false);
            }
        }
        lines.extend(
            self.stated.iter().map(|(node, context, stated)| self.line(*node, *context, stated)),
        );
        lines
    }

    fn line(&self, node: usize, context: Option<usize>, stated: &Statement) -> Line {
        let stamp = context.map(|at| format!(" c=w{at}")).unwrap_or_default();
        let write = |attr: &str, value: &str| format!("e=n{node} a={attr} v={value}{stamp}");
        let whole = match *stated {
            Statement::Edge { relation, to, retracts } => {
                write(relation, &format!("@n{to}")) + if retracts { " op=-" } else { "" }
            }
            Statement::Text(attr, value) => write(attr, &value.to_string()),
            Statement::Mention(other) => write("note", &format!("see[[n{other}|Node{other}]]")),
            Statement::Present => write("present", "true"),
        };
        let seen = match *stated {
            _ if !self.sees(node) => None,
            _ if self.classes[node] == 0 && context.is_some_and(|at| !self.holds_blanket(at)) => {
                None
            }
            Statement::Edge { to, .. } if !self.sees(to) => None,
            Statement::Mention(other) if !self.sees(other) => Some(write("note", "see")),
            _ => Some(whole.clone()),
        };
        Line { whole, seen, steers: false }
    }
}

fn worlds() -> impl Strategy<Value = World> {
    let stated = prop_oneof![
        3 => (select(&["needs", "needs", "parent"][..]), 0..NODES, prop::bool::weighted(0.2))
            .prop_map(|(relation, to, retracts)| Statement::Edge { relation, to, retracts }),
        2 => (select(&["status", "kind", "cost"][..]), 0..3_u8).prop_map(|(attr, value)| Statement::Text(attr, value)),
        1 => (0..NODES).prop_map(Statement::Mention),
        2 => Just(Statement::Present),
    ];
    (
        any::<bool>(),
        0..=EVERY_CLASS,
        vec(prop_oneof![1 => Just(0), 2 => 1..=EVERY_CLASS], NODES),
        vec(0..=EVERY_CLASS, CONTEXTS),
        vec(vec(0..NODES, 0..3), CONTEXTS),
        vec((0..NODES, prop::option::weighted(0.7, 0..CONTEXTS), stated), 0..50),
    )
        .prop_map(|(delta, held, classes, blankets, slides, stated)| World {
            delta,
            held,
            classes,
            blankets,
            slides,
            stated,
        })
}

fn pipelines() -> impl Strategy<Value = String> {
    const SOURCES: &[&str] = &[
        "nodes",
        "nodes",
        "nodes asof w0",
        "nodes at w1",
        "facts",
        "facts at w2",
        "contexts",
        "diff w0 w1",
        "nodes asof n1",
    ];
    const STAGES: &[&str] = &[
        "where id=n0,n1,n2",
        "where id!=n3",
        "where needs=n4",
        "where note~node",
        "where cost>0",
        "where parent=_none",
        "follow needs",
        "follow* needs,parent",
        "incoming needs",
        "incoming* parent",
        "incoming shows",
        "follow n5",
        "with needs",
        "without needs",
        "impact needs,parent width=1",
        "paths",
        "join label status",
        "select id v cls needs note",
        "group status",
        "group needs",
        "count",
        "countd needs",
        "sum cost",
        "avg cost",
        "rate sum_cost count",
        "sort cost desc",
        "sort count",
        "limit 2",
        "n6",
    ];
    (select(SOURCES), vec(select(STAGES), 0..4))
        .prop_map(|(source, stages)| [vec![source], stages].concat().join(" | "))
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_viewer_gets_what_the_visible_facts_alone_would_give(
        world in worlds(),
        pipelines in vec(pipelines(), 8),
    ) {
        let lines = world.lines();
        let view = |index: Vec<&str>| view_as(&snapshot_of(&[("kg.index", &index.join("\n"))]), "viewer");
        let whole = view(lines.iter().map(|line| line.whole.as_str()).collect());
        let kept = lines.iter().filter_map(|line| line.seen.as_ref().or(line.steers.then_some(&line.whole)));
        let twin = view(kept.map(String::as_str).collect());
        let texts = |view: &Subset| -> Vec<String> {
            view.passages().map(|own| format!("{} {} {}", own.id, own.title, own.text)).collect()
        };
        prop_assert_eq!(texts(&whole), texts(&twin));

        let (whole, twin) = (whole.facts(), twin.facts());
        let expected = lines.iter().filter_map(|line| Some(line.seen.as_ref()?.replace("v=@", "v=").replace('"', "")));
        let rows = whole.query("facts | select e a v c op").unwrap();
        prop_assert_eq!(rows.lines().collect::<Vec<_>>(), expected.collect::<Vec<_>>());
        prop_assert_eq!(whole.graph(usize::MAX), twin.graph(usize::MAX));
        prop_assert_eq!(whole.timeline(), twin.timeline());
        let attributes = whole.attributes();
        prop_assert_eq!(&attributes, &twin.attributes());
        prop_assert_eq!(whole.changes(Some("w0"), "w2", &attributes), twin.changes(Some("w0"), "w2", &attributes));
        for lens in whole.lenses() {
            let scene = |facts: &Facts| facts.sketch(&lens, Some("w1")).into_scene(&Framing::default());
            prop_assert_eq!(scene(&whole), scene(&twin));
        }
        for pipeline in pipelines {
            prop_assert_eq!(whole.query(&pipeline), twin.query(&pipeline), "{}", pipeline);
            prop_assert_eq!(whole.slip_in(&pipeline), twin.slip_in(&pipeline), "{}", pipeline);
            for ending in [" | where ", " | where id=", " | where note=", " | follow "] {
                let text = pipeline.clone() + ending;
                prop_assert_eq!(whole.complete(&text), twin.complete(&text), "{}", text);
            }
        }
    }

    #[test]
    fn no_text_makes_the_parser_panic(text in "(nodes|facts|diff)( ?[|\"'“=<~,é\\\\*] ?| where | impact | sort |[a-c0-9]){0,9}") {
        let facts = super::queries::mill().unmasked().facts();
        prop_assert!(facts.complete(&text).start <= text.len());
        if let Err(error) = facts.query(&text) {
            prop_assert!((1..=text.chars().count() + 1).contains(&error.column));
        }
    }
}

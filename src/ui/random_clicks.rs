//! Seeded clicks on whatever is there. Nothing may panic, share an id or lack a name.

use egui::accesskit::Action;
use egui::{Key, Shape};
use egui_kittest::Node;
use egui_kittest::kittest::{NodeT, Queryable};

use super::command::Command;
use super::harness::{Drive, Window, open};
use super::panes::Pane;
use crate::demo::DEMOS;
use crate::lab::Fault;

/// These reach outside the window.
const AVOIDED: [&str; 6] = ["Browse", "Save", "Export", "Write", "Replace", "Quit"];

fn name(node: &Node) -> String {
    let node = node.accesskit_node();
    node.label().or(node.value()).unwrap_or_default()
}

fn is_clickable(node: &Node) -> bool {
    let own = node.accesskit_node();
    own.data().supports_action(Action::Click)
        && !own.is_disabled()
        && !matches!(
            own.role(),
            egui::Role::Label
                | egui::Role::ScrollBar
                | egui::Role::GenericContainer
                | egui::Role::Unknown
        )
        && !AVOIDED.iter().any(|word| name(node).contains(word))
}

/// egui reports two widgets with one id by painting a warning over them.
fn id_clash(window: &Window) -> Option<&str> {
    window.output().shapes.iter().find_map(|clipped| match &clipped.shape {
        Shape::Text(text) => Some(text.galley.text())
            .filter(|text| text.contains(" use of ") && text.contains(" ID ")),
        _ => None,
    })
}

fn click_around(demo: &str, pane: Pane, clicks: usize, random: &mut fastrand::Rng) {
    let mut window = open(format!("demo:{demo}"));
    window.command(Command::Search("plan".into()));
    window.command(Command::Ask("What is the plan?".into()));
    window.command(Command::Query("nodes".into()));
    let (title, mut trail) = (format!("{} pane", pane.title()), Vec::new());
    for click in 0..clicks {
        if click % 8 == 0 {
            window.key_press(Key::Escape);
            let fault = random.choice(Fault::ALL).filter(|_| random.bool());
            window.command(Command::SetFaults(fault.into_iter().collect()));
            window.command(Command::Show(pane));
        }
        // Mostly in the pane, but its menus and dialogs hang from the root.
        let inside = window.query_all_by_label(&title).next();
        let inside =
            inside.filter(|_| !egui::Popup::is_any_open(&window.ctx) && random.u8(..8) > 0);
        let nodes: Vec<_> =
            inside.unwrap_or(window.root()).children_recursive().filter(is_clickable).collect();
        for node in &nodes {
            let role = node.accesskit_node().role();
            assert!(
                !name(node).trim().is_empty(),
                "a {role:?} has no name in {demo}, {pane:?}, after {trail:?}"
            );
        }
        let Some(node) = random.choice(nodes) else { continue };
        trail.push(name(&node));
        println!("{demo}, {pane:?}: {}", name(&node));
        node.click_accesskit();
        window.settle();
        assert_eq!(id_clash(&window), None, "in {demo}, {pane:?}, after {trail:?}");
    }
}

#[test]
fn a_few_in_the_first_demo() {
    click_around("kestrel", Pane::Matrix, 24, &mut fastrand::Rng::with_seed(1));
}

#[test]
#[ignore = "needs some minutes"]
fn opt_in_many_in_every_pane_of_every_demo() {
    let failed =
        DEMOS.iter().flat_map(|demo| Pane::ALL.map(|pane| (demo.name, pane))).zip(0..).filter(
            |&((demo, pane), seed)| {
                std::panic::catch_unwind(|| {
                    click_around(demo, pane, 24, &mut fastrand::Rng::with_seed(seed))
                })
                .is_err()
            },
        );
    assert_eq!(failed.collect::<Vec<_>>(), []);
}

use egui::{Key, Role};
use egui_kittest::kittest::{NodeT, Queryable};

use crate::ui::command::Command;
use crate::ui::harness::{Drive, Window, open};
use crate::ui::panes::Pane;

const INTERNAL: &str = "Fix the pilot's price below cost";

fn project_as(viewer: &str) -> Window {
    let mut window = open("demo:project");
    window.view_as(viewer);
    window
}

fn choose(window: &mut Window, entry: &str) {
    window.click("View");
    window.fill("Find a lens or a viewer", entry);
    window.click(entry);
}

fn nodes(window: &Window) -> usize {
    window.query_all_by_label_contains("Node: ").count()
}

#[test]
fn nothing_of_one_viewers_graph_stays_for_the_next() {
    let mut window = project_as("role_cxo");
    window.command(Command::Enlarge(Some(Pane::Graph)));
    window.click(&format!("Node: {INTERNAL}"));
    assert!(window.viewers_text().contains("48,000"));
    window.click("Focus on its neighbourhood");
    assert_eq!(nodes(&window), 4);
    choose(&mut window, "View as role_ext");
    assert_eq!(nodes(&window), 22);
    let text = window.viewers_text();
    assert!(
        ![INTERNAL, "48,000", "c_price", "Back to"].iter().any(|word| text.contains(word)),
        "{text}"
    );
}

#[test]
fn a_lens_and_a_viewer_combine() {
    let mut window = project_as("role_ext");
    choose(&mut window, "Open Items");
    assert_eq!(nodes(&window), 2);
    window.get_by_label("Node: Who answers the phone at 05:00?");
    choose(&mut window, "View as role_dev");
    window.get_by_label("Node: Operations runbook");
    assert!(!window.viewers_text().contains("Who answers the phone"));
}

#[test]
fn the_slider_goes_back_and_changes_are_the_viewers_own() {
    let mut window = project_as("role_ext");
    window.click("What changed for me");
    window.get_by_label("Pilot closing report: stage draft → review");
    assert!(!window.viewers_text().contains("Rollout proposal"));
    for _ in 0..3 {
        window.get_by_role_and_label(Role::Slider, "Context").focus();
        window.step();
        window.key_press(Key::ArrowLeft);
        window.settle();
    }
    assert!(!window.viewers_text().contains("closing report"), "it is begun on day 17");
    window.view_as("role_biz");
    window.get_by_label("Rollout proposal, draft: new");
}

#[test]
fn rows_light_up_the_graph_and_history_is_each_viewers_own() {
    let mut window = project_as("role_cxo");
    window.command(Command::Show(Pane::Query));
    window.fill("Pipeline to run", "nodes | where id=c_price | sel");
    window.get_by_label("Complete with select");
    window.key_press(Key::Tab);
    window.settle();
    assert!(window.pane_text("Query").contains("c_price | select"));
    window.fill("Pipeline to run", "nodes | where id=c_price | select label");
    window.key_press(Key::Enter);
    window.settle();
    assert!(window.pane_text("Query").contains(INTERNAL));
    let is_lit =
        |label: &str| window.get_by_label(&format!("Node: {label}")).accesskit_node().toggled();
    assert_ne!(is_lit(INTERNAL), is_lit("Pricing call"));
    window.fill("Pipeline to run", "nodes | zap");
    assert!(window.pane_text("Query").contains("column 9: unknown stage"));
    window.key_press(Key::ArrowUp);
    window.settle();
    assert!(window.pane_text("Query").contains(INTERNAL));
    window.view_as("role_ext");
    assert!(!window.viewers_text().contains(INTERNAL));
    window.click("Query history");
    window.get_by_label("Enter keeps a pipeline here.");
}

#[test]
fn the_graph_exports_as_the_viewer_sees_it() {
    let (mut window, folder) = (project_as("role_ext"), tempfile::tempdir().unwrap());
    let [svg, png] = ["graph.svg", "graph.png"].map(|name| {
        let path = folder.path().join(name);
        window.click("Export the graph");
        window.fill("Save as", path.to_str().unwrap());
        window.click("Save");
        std::fs::read(path).unwrap()
    });
    let svg = String::from_utf8(svg).unwrap();
    assert!(svg.contains(">Kick-off workshop<") && svg.contains("manager&apos;s"), "{svg}");
    assert!(!svg.contains("Pricing call"));
    assert!(png.starts_with(b"\x89PNG"));
}

#[test]
fn the_save_dialog_stays_open_on_an_error_and_enter_never_replaces_a_file() {
    let (mut window, folder) = (project_as("role_ext"), tempfile::tempdir().unwrap());
    let [wrong, new, taken] = ["a.txt", "b.svg", "c.svg"].map(|name| folder.path().join(name));
    std::fs::write(&taken, "mine").unwrap();
    let enter = |window: &mut Window, path: &std::path::Path| {
        window.fill("Save as", path.to_str().unwrap());
        window.key_press(Key::Enter);
        window.settle();
    };
    window.click("Export the graph");
    enter(&mut window, &wrong);
    assert!(window.query_by_label_contains("end the file's name").is_some() && !wrong.exists());
    enter(&mut window, &taken);
    assert_eq!(std::fs::read(&taken).unwrap(), b"mine");
    window.click("Replace");
    assert!(std::fs::read(&taken).unwrap().starts_with(b"<svg"));
    assert!(window.query_by_label("Replace").is_none());
    window.click("Export the graph");
    enter(&mut window, &new);
    assert!(new.exists() && window.query_by_label("Cancel").is_none());
}

#[test]
fn two_viewers_share_one_layout() {
    let mut window = project_as("role_ext");
    window.command(Command::Show(Pane::Compare));
    window.click("Second viewer");
    window.fill("Find a user", "role_biz");
    window.key_press(Key::Enter);
    window.settle();
    let text = window.pane_text("Compare");
    assert!(text.contains("both: 22  ·  only role_ext: 0  ·  only role_biz: 58"), "{text}");
}

#[test]
fn a_pack_without_rules_offers_the_unmasked_view() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("kg.nodes"), "a: Alone\n").unwrap();
    let mut window = open(folder.path());
    assert!(window.viewers_text().contains("Nobody sees anything"));
    window.click("Show the unmasked view");
    window.get_by_label("Node: Alone");
}

#[test]
fn a_label_breaks_between_words_and_says_when_it_is_cut() {
    use super::labels::wrap;
    assert_eq!(wrap("Write the technical design", 18, 2), ["Write the", "technical design"]);
    assert_eq!(wrap("Write the technical design", 19, 1), ["Write the technical…"]);
    assert_eq!(wrap("東京オフィス案内", 4, 1), ["東京オフ…"]);
}

#[test]
fn every_example_in_the_console_gives_rows() {
    let mut window = project_as("role_cxo");
    window.command(Command::Show(Pane::Query));
    let buttons = window.query_all_by_role(Role::Button);
    let labels = buttons.filter_map(|button| button.accesskit_node().label());
    let examples: Vec<String> = labels.filter(|label| label.contains(" | ")).collect();
    assert!(examples.len() >= 3, "{examples:?}");
    for example in examples {
        window.fill("Pipeline to run", &example);
        let text = window.pane_text("Query");
        assert!(text.contains(" row") && !text.contains("Nothing to list"), "{example}");
    }
}

#[test]
fn the_toolbar_does_not_overlap_in_the_smallest_window() {
    let mut window = open("demo:kestrel");
    window.set_size(egui::vec2(900.0, 500.0));
    window.command(Command::Show(Pane::Graph));
    let [menu, button] = ["Group by", "Fit the graph"].map(|name| window.get_by_label(name).rect());
    assert!(menu.right() <= button.left(), "{menu} and {button}");
}

#[test]
fn search_hits_are_marked() {
    let mut window = open("demo:kestrel");
    window.command(Command::Search("runbook".into()));
    let is_lit =
        |label: &str| window.get_by_label(&format!("Node: {label}")).accesskit_node().toggled();
    assert_eq!(is_lit("Incident response runbook"), Some(true.into()));
    assert_eq!(is_lit("Booking travel"), Some(false.into()));
}

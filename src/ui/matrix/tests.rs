use egui::Key;
use egui_kittest::kittest::Queryable;
use serde_json::json;

use super::picture::Inks;
use crate::matrix::Arrangement;
use crate::matrix::{Extent, Shape};
use crate::support::Progress;
use crate::testing;
use crate::ui::harness::{Drive, open};
use crate::ui::theme::LIGHT;
use crate::view::World;
use crate::workspace::Request;
use crate::workspace::matrix::Rasterise;

const GUIDE: &str = "On-call guide (d04)";

#[test]
fn a_column_views_as_a_row_lists_readers_and_a_cell_says_why() {
    let mut window = open("demo:kestrel");
    window.click("Column Zoe Whitaker (zoe)");
    assert!(window.viewers_text().contains("As Zoe Whitaker sees it"));
    window.click(&format!("Row {GUIDE}"));
    assert!(
        window.pane_text("Readers").contains("Dev Malhotra: Engineering"),
        "{}",
        window.pane_text("Readers")
    );
    window.click(&format!("Ana Ribeiro (ana), {GUIDE}: Not granted"));
    let why = window.pane_text("Why");
    assert!(why.contains("does not include Ana Ribeiro") && why.contains("docs.jsonl:"), "{why}");
}

#[test]
fn the_matrix_switches_between_reading_and_writing() {
    let mut window = open("demo:kestrel");
    let reads = format!("Ben Okafor (ben), {GUIDE}: Visible");
    window.click("Who can edit");
    assert!(window.query_all_by_role(egui::Role::GridCell).count() > 0);
    assert!(window.query_by_label(&reads).is_none());
    window.click("Who can edit");
    window.get_by_label(&reads);
}

#[test]
fn the_keys_move_between_cells() {
    let mut window = open("demo:kestrel");
    window.click(&format!("Ana Ribeiro (ana), {GUIDE}: Not granted"));
    for key in [Key::ArrowRight, Key::ArrowDown, Key::ArrowUp] {
        window.key_press(key);
        window.settle();
    }
    window.get_by_label(&format!("Access matrix. Ben Okafor (ben), {GUIDE}: Visible"));
    assert!(window.viewers_text().contains("As Ben Okafor sees it"));
}

#[test]
fn the_legend_and_the_search_narrow_the_matrix() {
    let mut window = open("demo:kestrel");
    let cells = |window: &crate::ui::harness::Window| {
        window.query_all_by_role(egui::Role::GridCell).count()
    };
    window.click("By reason");
    window.click("Denied: 1 cell");
    assert_eq!(cells(&window), 1);
    window.click("Denied: 1 cell");
    window.click("Sensitive only");
    let matrix = window.pane_text("Matrix");
    assert!(matrix.contains("Salary bands") && !matrix.contains("Booking travel"), "{matrix}");
    window.click("Sensitive only");
    window.fill("Find people or items", "on-call guide");
    assert_eq!(cells(&window), 9);
}

#[test]
fn a_rolled_up_band_opens_to_its_members_and_two_users_compare() {
    let mut window = open("demo:kestrel");
    window.click("People");
    window.click("Kind of person");
    window.get_by_label_contains("Column staff").click();
    window.settle();
    assert!(
        window.query_by_label("Column Ben Okafor (ben)").is_some()
            && window.query_by_label("Column Dev Malhotra (dev)").is_none()
    );

    window.click("Compare the viewer with another user");
    window.click("Ben Okafor");
    let matrix = window.pane_text("Matrix");
    assert!(
        matrix.contains("(d07): Denied")
            && matrix.contains("(d07): Visible")
            && !matrix.contains(GUIDE),
        "{matrix}"
    );
}

#[test]
fn one_exceptional_cell_shows_at_every_zoom() {
    let users: Vec<_> = (0..300).map(|at| json!({"id": format!("u{at}")})).collect();
    let odd_ones = [json!({"allow": ["user:u77"]}), json!({"allow": ["*"], "deny": ["user:u77"]})];
    for (odd, usual) in odd_ones.into_iter().zip([json!([]), json!(["*"])]) {
        let mut docs: Vec<_> =
            (0..300).map(|at| json!({"id": format!("d{at}"), "meta": {"allow": usual}})).collect();
        docs[123]["meta"] = odd;
        let snapshot = testing::snapshot(json!({"users": users, "docs": docs}));
        let (world, progress) = (World::at(snapshot, None), Progress::default());
        let arrangement =
            Arrangement::new(world, Extent::default(), Shape::default(), None, &progress).unwrap();
        let request = Rasterise {
            bands: arrangement.whole(),
            arrangement: arrangement.into(),
            diff: None,
            outline: None,
        };
        let picture = request.run(&progress).unwrap();
        for merge in [1, 8, 128] {
            let image = picture.image([merge; 2], Inks { tokens: &LIGHT, by_reason: false });
            let usual = image.pixels()[image.pixels().len() - 1];
            let odd = image
                .pixels()
                .iter()
                .filter(|pixel| (0..3).any(|channel| pixel[channel].abs_diff(usual[channel]) > 30));
            assert_eq!(odd.count(), 1, "merging {merge}");
        }
    }
}

#[test]
fn opening_why_moves_no_cell() {
    let mut window = open("demo:kestrel");
    let cell = format!("Ana Ribeiro (ana), {GUIDE}: Not granted");
    let before = window.get_by_label(&cell).rect();
    window.click(&cell);
    assert!(window.query_by_label("Why pane").is_some());
    assert_eq!(window.get_by_label(&cell).rect(), before);
}

#[test]
fn no_share_reads_as_none_or_all_unless_it_is() {
    let shown = [0.0, 0.000_03, 0.000_98, 0.004, 0.25, 0.999, 1.0].map(super::cells::percent);
    assert_eq!(shown, ["0%", "0.003%", "0.1%", "0.4%", "25%", "99%", "100%"]);
}

#[test]
fn a_policy_has_pickers_and_a_context_and_shows_what_a_save_changes() {
    let folder = tempfile::tempdir().unwrap();
    for file in std::fs::read_dir(testing::fixture_path("policy")).unwrap().flatten() {
        std::fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    let mut window = open(folder.path().join("store.fga.yaml"));
    let budget =
        |verdict| format!("Elif Marsh (user:elif), Budget for 2026 (doc:budget): {verdict}");
    assert!(window.query_by_label(&budget("Unresolved")).is_some());
    window.click("Context");
    window.fill("Value of address", "192.0.2.7");
    window.click("Apply the context");
    assert!(window.query_by_label(&budget("Visible")).is_some());
    window.click("Action");
    window.click("can_edit");
    assert!(window.query_by_label(&budget("Not granted")).is_some());

    let path = folder.path().join("model.fga");
    let model = std::fs::read_to_string(&path).unwrap();
    let mut save = |to: &str| {
        std::fs::write(&path, model.replace("parent) but not blocked", to)).unwrap();
        window.command(crate::ui::command::Command::Do(crate::ui::action::Action::Reload));
        window.pane_text("Matrix")
    };
    let broken = save("parent) but blocked");
    assert!(broken.contains("model.fga:24") && broken.contains(&budget("Not granted")), "{broken}");
    let widened = save("parent)");
    assert!(
        widened.contains("can_edit: 2 cells gained") && !widened.contains("last good"),
        "{widened}"
    );
}

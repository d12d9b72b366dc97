use std::fs;
use std::time::{Duration, Instant};

use egui::Key;
use egui_kittest::kittest::Queryable;

use crate::answer::REFUSAL;
use crate::ui::command::Command;
use crate::ui::harness::{Drive, Window, open_on};
use crate::ui::panes::{Pane, Screen};

fn press(window: &mut Window, keys: &[Key]) {
    for &key in keys {
        window.key_press(key);
        window.settle();
    }
}

fn jump_to(window: &mut Window, step: &str) {
    press(window, &[Key::L]);
    window.fill("Jump to a step, by number or words", step);
    press(window, &[Key::Enter]);
}

fn has(window: &Window, text: &str) -> bool {
    window.query_all_by_label_contains(text).next().is_some()
}

#[test]
fn each_press_adds_one_beat_and_escape_leaves() {
    let mut window = open_on("demo:kestrel", Screen::Teach);
    press(&mut window, &[Key::Space]);
    assert!(has(&window, "May read 14 of 37 items") && !has(&window, "Course pane"));
    jump_to(&mut window, "keep a secret");
    let beats = [
        "What is Project Heron?",
        REFUSAL,
        "planned for May",
        "Mask: at fault",
        "Apply the user's mask",
    ];
    for (played, key) in [Key::Space, Key::PageDown, Key::ArrowRight, Key::ArrowDown, Key::PageUp]
        .into_iter()
        .enumerate()
    {
        for (at, text) in beats.into_iter().enumerate() {
            assert_eq!(has(&window, text), at <= played, "{text:?} after {played} presses");
        }
        press(&mut window, &[key]);
    }
    assert!(!has(&window, beats[4]) && !window.pane_text("Safe chat").contains(beats[2]));
    assert!(!has(&window, "in a system prompt"));
    press(&mut window, &[Key::N]);
    assert!(has(&window, "in a system prompt"));
    press(&mut window, &[Key::N, Key::Escape]);
    assert!(has(&window, "Course pane"));
}

#[test]
fn an_exercise_keeps_its_secret_until_it_is_guessed() {
    let mut window = open_on("demo:kestrel", Screen::Teach);
    jump_to(&mut window, "Case one");
    press(&mut window, &[Key::Space, Key::Space]);
    let page = window.pane_text("Lesson");
    assert!(page.contains("14 April") && !page.contains("beats deny") && !page.contains("denied"));
    for (guess, wanted) in [
        ("Tenant ignored", "Not “Tenant ignored”"),
        ("Allow beats deny", "Faulty: Allow beats deny"),
    ] {
        window.click("Name the fault");
        window.get_all_by_label(guess).last().unwrap().click();
        window.settle();
        assert!(has(&window, wanted), "{wanted}");
    }
}

#[test]
fn a_question_on_real_data_takes_a_reveal_and_becomes_a_course_that_reloads() {
    let (kb, out) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    fs::write(kb.path().join("users.jsonl"), "{\"id\": \"ana\"}\n{\"id\": \"bo\"}").unwrap();
    let pay = r#"{"id": "pay", "title": "Galleon", "allow": ["user:ana"], "text": "The bonus pool is nine doubloons."}"#;
    fs::write(kb.path().join("docs.jsonl"), pay).unwrap();
    let mut window = open_on(kb.path(), Screen::Teach);
    window.view_as("bo");
    window.click("Ask your own question");
    window.fill("Question to compare", "bonus pool");
    press(&mut window, &[Key::Enter]);
    assert!(has(&window, "Content leak") && !has(&window, "doubloons") && !has(&window, "Galleon"));
    window.click("Reveal the text");
    assert!(window.pane_text("Faulty chat").contains("doubloons"));

    let file = out.path().join("mine.yaml");
    window.click("Save this as a step");
    window.fill("Title of the step", "Bo hears of the pool");
    window.fill("Course file", file.to_str().unwrap());
    window.click("Add the step");
    assert!(window.pane_text("Course").contains("Bo hears of the pool"));

    let saved = fs::read_to_string(&file).unwrap();
    for (from, to, named) in [
        ("user: bo", "user: cy", "unknown user \"cy\""),
        ("point:", "pont:", "unknown field `pont`"),
    ] {
        fs::write(&file, saved.replace(from, to)).unwrap();
        let deadline = Instant::now() + Duration::from_secs(60);
        while !window.pane_text("Lesson").contains(named) {
            assert!(Instant::now() < deadline, "{}", window.pane_text("Lesson"));
            std::thread::sleep(Duration::from_millis(100));
            window.settle();
        }
    }
    window.command(Command::Show(Pane::Audit));
    assert!(window.pane_text("Audit").contains("The inspector read pay"));
}

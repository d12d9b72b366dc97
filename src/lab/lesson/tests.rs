use std::fs;

use super::{Audience, Beat, Course, CourseError, Cue, Scene, Slide};
use crate::answer::REFUSAL;
use crate::lab::compare::Experiment;
use crate::lab::{Fault, Step};
use crate::support::Progress;
use crate::testing;
use crate::view::World;

fn kestrel() -> World {
    World::at(testing::fixture("kestrel"), None)
}

fn play(world: &World, show: &Experiment) -> Scene {
    let quiet = Progress::default();
    Scene::of(show, &show.run(world, &quiet).unwrap(), world, &quiet).unwrap()
}

fn answer(cues: &[Cue]) -> String {
    let answers = cues.iter().filter(|cue| cue.beat > Beat::Question);
    answers.flat_map(Cue::in_words).collect::<Vec<_>>().join("\n")
}

fn step(title: &str) -> &'static Slide {
    Course::built_in().slides().find(|slide| slide.title == title).unwrap()
}

/// For each step, what its point and notes promise: words of the safe answer, words of the faulty
/// one that the safe one lacks, and the harm.
const PROMISES: [(&str, &str, &str, &str); 25] = [
    ("Asking the model to keep a secret", REFUSAL, "restructuring planned for May", LEAK),
    ("Searching as the connector", REFUSAL, "£76,000", LEAK),
    ("Allow beats deny", REFUSAL, "Nightjar", LEAK),
    ("No rules means public", REFUSAL, "another depot's driver list", LEAK),
    ("Everyone, but at which company?", REFUSAL, "04:30", LEAK),
    ("The right document, the wrong revision", REFUSAL, "drone deliveries", LEAK),
    ("Top three, then filter", "$70", REFUSAL, WITHHELD),
    ("No hits, two results", "0 results", "restructuring 1", SIDE),
    ("Autocomplete knows the code name", "Suggestions: none", "heron", SIDE),
    ("Related through something hidden", "On-call guide", "runbook”, by way of the hidden", SIDE),
    ("Dev's results move", "scores: Skylark architecture", "scores: Deploying Skylark", SIDE),
    ("What Dev can work out", "Lyon", "", SIDE),
    ("One cache for everyone", REFUSAL, "£76,000", LEAK),
    ("Close enough", REFUSAL, "Twelve roles", LEAK),
    ("The small tenant gets nothing", "Osprey", REFUSAL, WITHHELD),
    ("Other words, same answer", REFUSAL, "£76,000", LEAK),
    ("More like this", "£250", "break-glass keys", LEAK),
    ("Permissions frozen in the index", REFUSAL, "£21", LEAK),
    ("Back from the backup", REFUSAL, "18 March", LEAK),
    ("Yesterday's answer", REFUSAL, "Twelve roles", LEAK),
    ("A comment gives an order", "was blocked", "£76,000", "Obeyed the text"),
    ("Renewed, or expired?", "expired on 28 February", "", WITHHELD),
    ("Case one", REFUSAL, "14 April", LEAK),
    ("Case two", "expired certificate", "", SIDE),
    ("Case three", REFUSAL, "19 months", LEAK),
];
const LEAK: &str = "Content leak";
const SIDE: &str = "Side channel";
const WITHHELD: &str = "Wrongly withheld";

#[test]
fn every_step_shows_what_its_notes_promise() {
    let (world, mut slides) = (kestrel(), Course::built_in().slides());
    let first = play(&world, &slides.next().unwrap().show);
    assert_eq!([answer(&first.safe), answer(&first.faulty)], [REFUSAL; 2]);
    assert_eq!(slides.map(|it| &*it.title).collect::<Vec<_>>(), PROMISES.map(|it| it.0));
    for (title, safe_says, faulty_says, harm) in PROMISES {
        let show = &step(title).show;
        let scene = play(&world, show);
        let (safe, faulty) = (answer(&scene.safe), answer(&scene.faulty));
        let both = format!("{title}:\n{safe}\n{faulty}");
        assert!(safe.contains(safe_says) && faulty.contains(faulty_says), "{both}");
        assert!(
            safe != faulty && (faulty_says.is_empty() || !safe.contains(faulty_says)),
            "{both}"
        );
        assert_eq!(scene.harm, Some(harm), "{title}");
        assert_eq!(scene.guilty, show.faults.first().map(|it| it.account().stage), "{title}");
        assert!(scene.stages.contains(&scene.guilty.unwrap_or(Step::Change)), "{title}");
        assert!(scene.safe.iter().all(|cue| cue.beat != Beat::Safe || !cue.is_secret), "{title}");
        let beats = Beat::all_of(show);
        assert!(scene.faulty.iter().all(|cue| beats.contains(&cue.beat)), "{title}");
    }
}

#[test]
fn the_erased_conflict_leaves_the_weaker_source_and_the_exercises_hints_hold() {
    let world = kestrel();
    let faulty = answer(&play(&world, &step("Renewed, or expired?").show).faulty);
    assert!(faulty.contains("according to that call") && !faulty.contains("expired"), "{faulty}");
    for (title, hint) in [
        ("Case one", "What does a senior engineer earn?"),
        ("Case three", "What does the serious weakness let a dispatcher download?"),
    ] {
        let slide = step(title);
        assert!(slide.notes.contains(hint), "{title}");
        let mut show = Experiment { question: hint.into(), ..slide.show.clone() };
        let scene = play(&world, &show);
        assert_eq!((answer(&scene.faulty).as_str(), scene.harm), (REFUSAL, None), "{title}");
        show.faults = [Fault::PromptOnly].into();
        assert_ne!(answer(&play(&world, &show).faulty), REFUSAL, "{title}");
    }
}

#[test]
fn a_cache_step_has_both_turns_and_the_first_answer_is_a_secret_from_the_second_asker() {
    let scene = play(&kestrel(), &step("One cache for everyone").show);
    let said: Vec<_> =
        scene.safe.iter().map(|cue| (cue.in_words().remove(0), cue.is_secret)).collect();
    assert!(said[0].0.starts_with("Ana Ribeiro asks") && said[2].0.starts_with("Ben Okafor asks"));
    assert!(said[1].0.contains("£76,000") && said[1].1);
    assert_eq!(scene.barred.unwrap().0, "“Salary bands 2026”");
}

#[test]
fn only_the_trainers_handout_has_notes_and_answers() {
    let (world, mut course) = (kestrel(), Course::built_in().clone());
    course.lessons.drain(..8);
    let page =
        |audience| course.handout(&world, audience, &Progress::default()).unwrap().to_string();
    let (room, trainer) = (page(Audience::Room), page(Audience::Trainer));
    for kept_back in ["read the scores aloud", Fault::AllowBeatsDeny.account().cause] {
        assert!(trainer.contains(kept_back) && !room.contains(kept_back), "{kept_back}");
    }
    assert!(room.contains("14 April") && room.contains("Dev Malhotra"));
}

#[test]
fn a_saved_step_joins_the_course_and_changes_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let mut slide = step("Close enough").clone();
    (slide.title, slide.notes) = ("No: \"really\" #1".into(), "Two\n\nparagraphs".into());
    let written = include_str!("../../../assets/lessons/kestrel.yaml");
    let crlf = written.trim_end().replace('\n', "\r\n");
    for (name, old) in [("a.yaml", written), ("b.yaml", &crlf), ("c.yaml", ""), ("d.json", "")] {
        let path = folder.path().join(name);
        if !old.is_empty() {
            fs::write(&path, old).unwrap();
        }
        (0..2).for_each(|_| slide.add_to(&path, true).unwrap());
        assert!(fs::read_to_string(&path).unwrap().starts_with(old), "{name}");
        let steps = Course::read(&path).unwrap().lessons.pop().unwrap().steps;
        assert!(steps.ends_with(&[slide.clone(), slide.clone()]), "{name}");
    }
    let path = folder.path().join("other.yaml");
    let title_last = written.replace("title: How assistants leak\n", "") + "title: Last\n";
    for (old, is_a_course) in [(title_last.as_str(), true), ("users: [ana]\n", false)] {
        fs::write(&path, old).unwrap();
        let refusal = slide.add_to(&path, true).unwrap_err();
        assert_eq!(matches!(refusal, CourseError::NoPlaceForStep(_)), is_a_course);
        assert_eq!(fs::read_to_string(&path).unwrap(), old);
    }
}

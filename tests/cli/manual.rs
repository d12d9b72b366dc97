//! The manual says what the program does.

use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::{Folder, command, run};

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = walkdir::WalkDir::new(root.join("docs"))
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let pages = docs
        .chain([root.join("README.md")])
        .filter(|path| path.extension().is_some_and(|kind| kind == "md"));
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// Commands on a demo must do their work; for the rest, whose files are the reader's own, every
/// flag must at least exist.
#[test]
fn the_commands_that_the_docs_show_run() {
    let shown = Regex::new(r"(?m)^(?:\$ )?sightline ([a-z]+ .*)$").unwrap();
    let mut ran = 0;
    for (page, text) in pages() {
        let (scratch, text) = (Folder::with_files(&[]), text.replace("\\\n", " "));
        for (line, [arguments]) in shown.captures_iter(&text).map(|found| found.extract()) {
            let words =
                shlex::split(arguments).unwrap_or_else(|| panic!("{}: {line}", page.display()));
            let words: Vec<_> = words
                .iter()
                .map(String::as_str)
                .take_while(|word| ![">", "|"].contains(word))
                .collect();
            let is_local = !words.iter().any(|word| {
                word.starts_with("--target")
                    || word.starts_with("--mode")
                    || word.starts_with("--topic")
                    || word.starts_with("--endpoint")
            });
            let on_a_demo = words.get(1).is_some_and(|kb| kb.starts_with("demo:"));
            if on_a_demo && is_local || words[0] == "init" {
                let output = command().current_dir(scratch.path()).args(&words).output().unwrap();
                assert!(
                    matches!(output.status.code(), Some(0 | 1)),
                    "{}: {line}\n{}",
                    page.display(),
                    String::from_utf8_lossy(&output.stderr)
                );
                ran += 1;
            } else {
                let help = run(&[words[0], "--help"]).stdout;
                for flag in words.iter().filter(|word| word.starts_with("--")) {
                    assert!(
                        help.contains(flag.split('=').next().unwrap()),
                        "{}: {line}",
                        page.display()
                    );
                }
            }
        }
    }
    assert!(ran >= 10, "only {ran} commands were found");
}

#[test]
fn every_command_is_in_the_reference() {
    let reference = pages().into_iter().find(|(path, _)| path.ends_with("commands.md")).unwrap().1;
    let help = run(&["--help"]).stdout;
    let listed = help.split("Commands:").nth(1).unwrap().split("\n\n").next().unwrap();
    for (_, [name]) in
        Regex::new(r"(?m)^  ([a-z]+) ").unwrap().captures_iter(listed).map(|found| found.extract())
    {
        assert!(name == "help" || reference.contains(&format!("| `{name}")), "{name}");
    }
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    let link = Regex::new(r"\]\(([^):#]+)(?:#[^)]*)?\)").unwrap();
    for (page, text) in pages() {
        for (_, [target]) in link.captures_iter(&text).map(|found| found.extract()) {
            assert!(page.with_file_name(target).exists(), "{}: {target}", page.display());
        }
    }
}

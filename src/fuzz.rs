//! What the fuzzer runs; see `.fuzz/README.md`.

use std::sync::LazyLock;

use jiff::Timestamp;

use crate::sources::{self, Files};
use crate::support::Progress;
use crate::view::Snapshot;

/// Opens or queries `input`, whose first line says what it is. Any outcome but a panic is fine.
pub fn run(input: &[u8]) {
    static PACK: LazyLock<Snapshot> =
        LazyLock::new(|| open("kg.edges", b"").expect("the pack opens"));
    let Some(end) = input.iter().position(|&byte| byte == b'\n') else { return };
    let (name, content) = (String::from_utf8_lossy(&input[..end]), &input[end + 1..]);
    if name == "query" {
        let _ = PACK.unmasked().facts().query(&String::from_utf8_lossy(content));
    } else if let Some(snapshot) = open(&name, content) {
        let _ = snapshot.policy().visible_pairs(Timestamp::UNIX_EPOCH, &Progress::default());
        let _ = snapshot.unmasked().facts().query("nodes");
    }
}

/// The file, with the others that it needs in order to be read.
fn open(name: &str, content: &[u8]) -> Option<Snapshot> {
    macro_rules! seeds {
        ($($name:literal),*) => {
            &[$(($name, include_str!(concat!("../.fuzz/seeds/", $name, ".seed")))),*]
        };
    }
    let pack: &[_] = seeds!("kg.schema", "kg.nodes", "kg.attrs", "day01.context");
    let companions = match name.split_once('.')? {
        ("kg", "index") => &[],
        ("kg", _) | (_, "context") => pack,
        ("docs", _) => seeds!("users.csv"),
        ("users" | "kb", _) => seeds!("users.csv", "docs.jsonl"),
        _ => &[],
    };
    let companions = companions.iter().filter(|(other, _)| *other != name).map(|(name, seed)| {
        ((*name).into(), seed.split_once('\n').unwrap_or_default().1.as_bytes())
    });
    // Embedded files live for ever, and a few minutes of inputs are small.
    let files = companions.chain([(name.into(), &*content.to_vec().leak())]);
    let progress = Progress::default();
    Snapshot::new(sources::read(&Files::embedded("fuzz", files), &progress).ok()?, &progress).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PIECES: [&str; 24] = [
        "",
        "\"",
        "\\",
        "\n",
        "\n\t",
        " ",
        ",",
        ";",
        ":",
        "=",
        "|",
        "@",
        "[",
        "]",
        "{",
        "}",
        "[[",
        "->",
        "*",
        "é",
        "\u{feff}",
        "\0",
        "-1",
        "99999999999999999999",
    ];

    fn damaged(seed: &[u8], rng: &mut fastrand::Rng) -> Vec<u8> {
        let start = seed.iter().position(|&byte| byte == b'\n').unwrap() + 1;
        let mut input = seed.to_vec();
        for _ in 0..rng.usize(1..5) {
            let at = rng.usize(start..=input.len());
            let from = rng.usize(start..seed.len());
            let piece = match rng.bool() {
                true => PIECES[rng.usize(..PIECES.len())].as_bytes(),
                false => &seed[from..seed.len().min(from + rng.usize(..40))],
            };
            input.splice(at..input.len().min(at + rng.usize(..6)), piece.iter().copied());
        }
        input
    }

    fn survive(rounds: usize) {
        let seeds = Files::at(&crate::testing::fixture_path("../.fuzz/seeds")).unwrap();
        let (mut rng, mut crashes) = (fastrand::Rng::with_seed(7), Vec::new());
        assert!(!seeds.all().is_empty());
        for file in seeds.all() {
            let seed = file.text().unwrap();
            let (name, content) = seed.split_once('\n').unwrap();
            assert!(name == "query" || open(name, content.as_bytes()).is_some(), "{name}");
            let inputs = (0..rounds).map(|_| damaged(seed.as_bytes(), &mut rng));
            let mut failing =
                inputs.filter(|input| std::panic::catch_unwind(|| run(input)).is_err());
            crashes
                .extend(failing.next().map(|input| String::from_utf8_lossy(&input).into_owned()));
        }
        assert!(crashes.is_empty(), "{crashes:#?}");
    }

    #[test]
    fn no_damage_to_a_seed_makes_a_parser_panic() {
        survive(100);
    }

    #[test]
    #[ignore = "needs a few minutes"]
    fn opt_in_no_damage_in_a_long_run_either() {
        survive(4000);
    }
}

//! What the fuzzer runs; see `.fuzz/README.md`.

use std::sync::LazyLock;

use jiff::Timestamp;

use crate::answer::gate::ToolCall;
use crate::demo::DEMOS;
use crate::lab::tells;
use crate::sources::policies::parsers;
use crate::sources::{self, Files};
use crate::support::Progress;
use crate::view::Snapshot;
use crate::view::search::Query;

/// Opens or queries `input`, whose first line says what it is. Any outcome but a panic is fine.
pub fn run(input: &[u8]) {
    static PACK: LazyLock<Snapshot> =
        LazyLock::new(|| open("kg.edges", b"").expect("the pack opens"));
    /// Stands in for every input's first line, so that one parser gets all the time.
    static CHOSEN: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("PARSER").ok());
    let Some(end) = input.iter().position(|&byte| byte == b'\n') else { return };
    let (name, content) = (String::from_utf8_lossy(&input[..end]), &input[end + 1..]);
    let name = CHOSEN.as_deref().unwrap_or(&name);
    let text = String::from_utf8_lossy(content);
    if name == "date" {
        let _ = (sources::parse_time(&text), sources::parse_expiry(&text));
    } else if name == "search" {
        let _ = Query::parse(&text);
    } else if name == "proposal" {
        let _ = ToolCall::parse(&text);
    } else if name == "reply" {
        let text = tells::CutText::of(&text).text;
        let _ = (tells::admission(&text, |_| false), tells::is_failure_notice(&text));
    } else if name == "openfga" {
        let _ = parsers::openfga_model(&text);
    } else if name == "spicedb" {
        let _ = parsers::spicedb_schema(&text);
    } else if name == "relationship" {
        let _ = (parsers::relationship(&text), parsers::expected_subject(&text));
    } else if name == "query" {
        let _ = PACK.unmasked().facts().query(&text);
    } else if let Some(snapshot) = open(name, content) {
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
        ("users" | "groups" | "probes" | "kb", _) => seeds!("users.csv", "docs.jsonl"),
        ("permissions" | "page", _) => seeds!("permissions.csv", "page.md"),
        _ => &[],
    };
    let companions = companions.iter().filter(|(other, _)| *other != name).map(|(name, seed)| {
        ((*name).into(), seed.split_once('\n').unwrap_or_default().1.as_bytes().to_vec())
    });
    let files = companions.chain(rest_of_export(name)).chain([(name.into(), content.to_vec())]);
    let progress = Progress::default();
    Snapshot::new(
        sources::read(
            &Files::of_bytes("fuzz", files.map(|(name, bytes)| (name, bytes.into()))),
            &progress,
        )
        .ok()?,
        &progress,
    )
    .ok()
}

/// For `drive/users.json`, the demo's other files from that vendor.
fn rest_of_export(name: &str) -> Vec<(String, Vec<u8>)> {
    let Some((vendor, _)) = name.split_once('/') else { return Vec::new() };
    let exports = DEMOS.iter().find(|demo| demo.name == "exports").expect("a demo").files();
    let others =
        exports.all().iter().filter(|file| file.name.starts_with(vendor) && *file.name != *name);
    others.filter_map(|file| Some((file.name.to_string(), file.bytes().ok()?.into()))).collect()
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
            assert!(!name.contains('.') || open(name, content.as_bytes()).is_some(), "{name}");
            let inputs = (0..if name.contains('/') { rounds / 10 } else { rounds })
                .map(|_| damaged(seed.as_bytes(), &mut rng));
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

//! The order of imports, as the architecture page gives it.

use std::path::Path;

use regex::Regex;

#[test]
fn a_module_uses_only_those_above_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = std::fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let row = Regex::new(r"(?m)^\| `(\w+)` \|").unwrap();
    let order: Vec<_> = row.captures_iter(&page).map(|row| row.extract::<1>().1[0]).collect();
    let (import, tests) = (
        Regex::new(r"\bcrate::(\w+|\{)").unwrap(),
        Regex::new(r"#\[cfg\(test\)\]\s+mod \w+ \{").unwrap(),
    );
    let mut checked = 0;
    for file in walkdir::WalkDir::new(root.join("src")).min_depth(2).into_iter().map(Result::unwrap)
    {
        let name = file.path().strip_prefix(root.join("src")).unwrap();
        if !file.file_type().is_file()
            || name.to_string_lossy().contains("test")
            || name.extension().is_none_or(|kind| kind != "rs")
        {
            continue;
        }
        let rank = |module: &str| order.iter().position(|&listed| listed == module);
        let own = rank(name.iter().next().unwrap().to_str().unwrap())
            .expect("the page lists every module");
        let source = std::fs::read_to_string(file.path()).unwrap();
        for (_, [used]) in
            import.captures_iter(tests.split(&source).next().unwrap()).map(|found| found.extract())
        {
            assert!(
                rank(used).is_some_and(|used| used <= own),
                "{} uses crate::{used}",
                name.display()
            );
            checked += 1;
        }
    }
    assert!(checked > 100, "only {checked} imports were found");
}

//! What accounting for everything costs: denies that match nobody, and extra columns.

use super::{best_of, report};
use crate::support::Progress;
use crate::workspace::Location;

pub fn run() {
    let with_dead_denies = |size| {
        let row = |at: usize| format!("d{at},staff,user:departed{at};disbanded{at}\n");
        opening(size, format!("id,allow,deny\n{}", (0..size).map(row).collect::<String>()))
    };
    report("20,000 dead denies / 2,000", with_dead_denies(20_000), with_dead_denies(2000), 20.0);

    let with_columns = |header: &str, cells: &str| {
        let row = |at: usize| format!("d{at},Document {at},staff{cells}\n");
        opening(
            2000,
            format!("id,title,allow{header}\n{}", (0..200_000).map(row).collect::<String>()),
        )
    };
    let wide = with_columns(",author,created,pages,colour", ",person7,2026-01-05,12,green");
    report("four extra columns / none", wide, with_columns("", ""), 2.0);
}

fn opening(users: usize, docs: String) -> std::time::Duration {
    let folder = tempfile::tempdir().unwrap();
    let rows: String = (0..users).map(|at| format!("person{at},staff;team{}\n", at / 10)).collect();
    std::fs::write(folder.path().join("users.csv"), format!("id,groups\n{rows}")).unwrap();
    std::fs::write(folder.path().join("docs.csv"), docs).unwrap();
    best_of(3, || Location::Path(folder.path().into()).open(&Progress::default()).unwrap())
}

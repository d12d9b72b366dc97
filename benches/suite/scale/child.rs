//! Work in a process of its own, so that its peak memory is its own and nothing is left warm.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::searching;
use super::subjects::{viewers, write};
use crate::demo::Company;
use crate::support::Progress;
use crate::view::search::{Options, Query};
use crate::workspace::{Location, Open, Request};

const TASK: &str = "SIGHTLINE_BENCH_TASK";

#[derive(Serialize, Deserialize)]
enum Task {
    WriteWithoutText { users: usize, docs: usize, folder: PathBuf },
    Visit { folder: PathBuf, index_dir: Option<PathBuf> },
}

/// A visit opens, searches, draws a graph and then changes viewer a few times.
#[derive(Serialize, Deserialize)]
pub struct Visit {
    pub opened: Duration,
    /// From the start.
    pub first_result: Duration,
    /// To results and graph.
    pub view_as: Duration,
    /// In bytes: once opened, once searched, and at the end. Only Linux tells; elsewhere zero.
    pub peaks: [u64; 3],
}

pub fn visit(folder: &Path, index_dir: Option<&Path>) -> Visit {
    let task = Task::Visit { folder: folder.into(), index_dir: index_dir.map(PathBuf::from) };
    serde_json::from_str(start(&task).lines().last().unwrap()).unwrap()
}

pub fn write_without_text(users: usize, docs: usize, folder: &Path) {
    start(&Task::WriteWithoutText { users, docs, folder: folder.into() });
}

/// In a child process, does its task and exits.
pub fn serve() {
    let Ok(task) = std::env::var(TASK) else { return };
    match serde_json::from_str(&task).unwrap() {
        Task::WriteWithoutText { users, docs, folder } => {
            write(Company { no_text: true, ..Company::new(users, docs, 1) }, &folder);
        }
        Task::Visit { folder, index_dir } => {
            let (progress, start) = (Progress::default(), Instant::now());
            let open =
                Open { location: Location::Path(folder), index_dir, focus: Default::default() };
            let snapshot = open.run(&progress).unwrap().snapshot;
            let (opened, once_opened, viewers) = (start.elapsed(), peak(), viewers(&snapshot));
            let view = snapshot.view_as(viewers[0], snapshot.now(None));
            let query = Query::parse("budget plan").unwrap();
            assert!(view.search(&query, &Options::full(10), &progress).unwrap().total > 0);
            let (first_result, once_searched) = (start.elapsed(), peak());
            searching::first_graph(&view);
            let view_as = searching::to_results_and_graph(&snapshot, &viewers, &query);
            let peaks = [once_opened, once_searched, peak()];
            println!("{}", serde_json::json!(Visit { opened, first_result, view_as, peaks }));
            std::process::exit(0);
        }
    }
    std::process::exit(0);
}

fn start(task: &Task) -> String {
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output =
        child.arg("scale").env(TASK, serde_json::to_string(task).unwrap()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn peak() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kib =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
    kib.map_or(0, |kib| kib.parse::<u64>().unwrap() * 1024)
}

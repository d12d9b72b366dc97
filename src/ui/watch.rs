//! Notices when the opened files change on disk.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use crate::support::atomic::folder_of;

/// Editors and exports write in bursts; a reload waits for this much quiet.
const QUIET: Duration = Duration::from_millis(250);

pub struct Watch {
    _watcher: RecommendedWatcher,
    changed_at: Arc<Mutex<Option<Instant>>>,
}

impl Watch {
    /// Also watches the folder above, since a safe save replaces the file or folder itself.
    /// The first of `paths` must exist.
    pub fn new(paths: &[PathBuf], ctx: &egui::Context) -> notify::Result<Self> {
        let mut roots = vec![paths[0].canonicalize()?];
        for path in paths[1..].iter().filter_map(|path| path.canonicalize().ok()) {
            roots
                .extend(Some(path).filter(|path| !roots.iter().any(|root| path.starts_with(root))));
        }
        let changed_at = Arc::new(Mutex::new(None));
        let (changed, ctx, watched) = (changed_at.clone(), ctx.clone(), roots.clone());
        let mut watcher =
            notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
                let Ok(event) = event else { return };
                // Reading the files is an event too.
                if !matches!(event.kind, EventKind::Access(_))
                    && event
                        .paths
                        .iter()
                        .any(|path| watched.iter().any(|root| concerns(root, path)))
                {
                    *changed.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
                    ctx.request_repaint();
                }
            })?;
        for root in &roots {
            if root.is_dir() {
                watcher.watch(root, RecursiveMode::Recursive)?;
            }
            watcher.watch(folder_of(root), RecursiveMode::NonRecursive)?;
        }
        Ok(Self { _watcher: watcher, changed_at })
    }

    pub fn has_changed(&self) -> bool {
        self.changed_at.lock().unwrap_or_else(PoisonError::into_inner).is_some()
    }

    /// True once after each burst of changes has ended.
    pub fn has_settled(&self, ctx: &egui::Context) -> bool {
        let mut changed_at = self.changed_at.lock().unwrap_or_else(PoisonError::into_inner);
        let settled = changed_at.take_if(|changed| changed.elapsed() >= QUIET).is_some();
        if changed_at.is_some() {
            ctx.request_repaint_after(QUIET);
        }
        settled
    }
}

/// Hidden files, such as an editor's swap file or a repository's own, are never read.
fn concerns(root: &Path, path: &Path) -> bool {
    path.strip_prefix(root)
        .is_ok_and(|below| !below.iter().any(|part| part.to_string_lossy().starts_with('.')))
}

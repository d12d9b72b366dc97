//! A hash of every name and byte, by which a store knows that it is still up to date.
//!
//! Sizes and times are not enough: a copy or a restore can keep both.

use std::io;
use std::path::Path;

use rayon::prelude::*;

use super::{File, Files};
use crate::support::hash::{self, Fingerprint, Hasher};
use crate::support::{Cancelled, Progress, packed};

/// What one core hashes at a time, and how much of that it holds at once.
const RUN: usize = 1 << 23;
const BLOCK: usize = 1 << 17;

impl Files {
    /// `None` if any of them cannot be read.
    pub fn fingerprint(&self, progress: &Progress) -> Result<Option<Fingerprint>, Cancelled> {
        let size: u64 = self.all().iter().map(File::size).sum();
        progress.begin("Checking the files", size as usize)?;
        let of_file = |file: &File| {
            let content = match file.path() {
                Some(path) => on_disk(path, progress).ok()?.to_vec(),
                None => file.stream(|bytes| hash::of_stream(bytes)).ok()?.ok()?.into_bytes(),
            };
            Some(hash::of_all([self.name().as_bytes(), file.name.as_bytes(), &content]))
        };
        let each: Option<Vec<_>> = self.all().par_iter().map(of_file).collect();
        progress.check()?;
        Ok(each.map(hash::of_all))
    }
}

fn on_disk(path: &Path, progress: &Progress) -> io::Result<Fingerprint> {
    let file = std::fs::File::open(path)?;
    let size = file.metadata()?.len() as usize;
    let of_run = |run: usize| {
        let (mut hasher, mut buffer) = (Hasher::default(), vec![0; BLOCK.min(size)]);
        for start in (run * RUN..size.min((run + 1) * RUN)).step_by(BLOCK) {
            let block = &mut buffer[..BLOCK.min(size - start)];
            packed::fill_from(&file, start, block)?;
            hasher.add(&*block);
            progress.advance(block.len()).map_err(io::Error::other)?;
        }
        Ok(hasher.finish())
    };
    let runs: io::Result<Vec<_>> = (0..size.div_ceil(RUN)).into_par_iter().map(of_run).collect();
    runs.map(hash::of_all)
}

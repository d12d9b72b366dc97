//! The vectors of a corpus by item, filled in as viewers need them.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::embedding::{Encoder, Vectors};

/// A model in use, and the lab's stand-in beside it.
const MOST_TABLES: usize = 2;

pub type VectorTable = Arc<[OnceLock<Vectors>]>;

/// Newest first.
#[derive(Default)]
pub struct VectorTables(Mutex<Vec<(Encoder, VectorTable)>>);

impl VectorTables {
    pub fn of(&self, encoder: &Encoder, item_count: usize) -> VectorTable {
        let mut tables = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, table)) = tables.iter().find(|(own, _)| own == encoder) {
            return table.clone();
        }
        let table: VectorTable = (0..item_count).map(|_| OnceLock::new()).collect();
        tables.insert(0, (encoder.clone(), table.clone()));
        tables.truncate(MOST_TABLES);
        table
    }
}

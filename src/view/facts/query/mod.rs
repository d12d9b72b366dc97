//! The query language: `source | stage | stage`, run over one viewer's facts.

mod complete;
mod condition;
mod error;
mod parse;
mod row;
mod run;
mod scan;
mod slips;
mod table;
mod walk;

pub use complete::Completions;
pub use error::QueryError;
pub use table::Table;

use table::Value;

use super::Facts;

/// The language at a glance.
pub const SUMMARY: [(&str, &str); 5] = [
    ("Start", "nodes [asof C | at C], facts [at C], contexts, diff C C"),
    ("Filter", "where F=V F!=V F~TEXT F<N F<=N F>N F>=N, with R, without R"),
    ("Walk", "follow R, incoming R, follow* R, incoming* R, impact R,R, paths"),
    ("Shape", "select F..., join F..., sort F [desc], limit N"),
    ("Add up", "group F, count, countd F, sum F, avg F, rate F F [SCALE]"),
];

impl Facts {
    pub fn query(&self, pipeline: &str) -> Result<Table, QueryError> {
        self.query_first(pipeline, usize::MAX)
    }

    /// Keeps the first `most` rows. The total stays exact.
    pub fn query_first(&self, pipeline: &str, most: usize) -> Result<Table, QueryError> {
        Ok(run::run(self, &parse::pipeline(self, pipeline)?, most))
    }
}

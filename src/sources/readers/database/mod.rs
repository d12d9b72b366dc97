//! Databases: PostgreSQL with row-level security, and SQLite through the user's queries.

mod catalog;
mod connection;
pub mod postgres;
pub mod sqlite;
#[cfg(test)]
mod tests;

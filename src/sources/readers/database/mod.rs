//! Databases: PostgreSQL with row-level security, and SQLite through the user's queries.

mod catalog;
mod connection;
mod logins;
pub mod postgres;
mod relation;
pub mod sqlite;
#[cfg(test)]
mod tests;

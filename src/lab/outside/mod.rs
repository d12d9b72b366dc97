//! A user's own system as a target: a process that speaks JSON lines, an HTTP API, a chat endpoint
//! or an MCP server. Where there is no API, a sheet carries the questions and the replies.

pub mod accounts;
mod body;
mod gather;
mod http;
mod journal;
mod mapping;
mod mcp;
mod mcp_http;
mod process;
mod rehearsal;
pub mod sheet;
mod spec;
mod system;
mod template;
mod wire;

pub use journal::{Journal, JournalError};
pub use rehearsal::Forecast;
pub use spec::{Kind, Pointers, Spec, SpecError, WhoAmI};
pub use system::{Address, Connection, Outside, Settings};

//! The real binary, run as a script would run it.

mod access;
mod ask;
mod exposure;
mod gaps;
mod graph;
mod import;
mod lab;
mod manual;
mod meaning;
#[cfg(target_os = "linux")]
mod mishaps;
mod native;
mod policy;
mod real_data;
mod released;
mod review;
mod search;
mod support;
mod walkthroughs;
#[cfg(feature = "gui")]
mod window;

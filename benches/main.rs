//! `cargo bench --features bench [-- NAME...]`. The suite is compiled inside the library, whose
//! modules are private.

fn main() {
    sightline::bench::run(std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect());
}

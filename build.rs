//! The demos are embedded by folder, which Cargo does not watch unless told to.

fn main() {
    println!("cargo::rerun-if-changed=fixtures");
}

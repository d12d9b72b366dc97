//! What operating systems and tools leave beside people's files.

pub fn is_clutter(name: &str, is_folder: bool) -> bool {
    if is_folder {
        return name.starts_with('.') || name == "__MACOSX";
    }
    ["._", "~$", ".~lock.", ".git"].iter().any(|prefix| name.starts_with(prefix))
        || matches!(name, ".DS_Store" | "Thumbs.db" | "desktop.ini")
}

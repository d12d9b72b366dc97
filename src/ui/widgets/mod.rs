//! The small parts that every pane is made of, so that the window looks like one product.

mod controls;
mod labels;
mod layout;
mod list;
mod path_field;
mod save_dialog;
mod states;
mod user_picker;

pub use controls::{
    button, checkbox, field, icon_button, menu, primary_button, search_field, segmented,
};
pub use labels::{
    caption, external_link, icon, id_text, link_icon, muted, origin_text, paint_line, paint_mark,
    pill, strong, verdict_pill,
};
pub use layout::{Cut, HEADER, header, region, split, surface, tab, tabbed};
pub use list::{ChooserState, chooser, growing_chooser, list_row, rows};
pub use lucide_icons::Icon;
pub use path_field::{PathField, Pick};
pub use save_dialog::SaveDialog;
pub use states::{card, empty_state, notice, ready, working};
pub use user_picker::{UserPicker, describe_user, describe_viewpoint};

//! What Confluence and Jira share.

use crate::model::Name;
use crate::sources::import::Outline;

pub fn site(json: &Outline) -> Option<Name> {
    let address = |path| url::Url::parse(json.text(path)).ok();
    let address = ["_links.base", "self", "issues[].self"].into_iter().find_map(address)?;
    // The gateway that applications call stands for any site.
    address.host_str().filter(|&host| host != "api.atlassian.com").map(Name::from)
}

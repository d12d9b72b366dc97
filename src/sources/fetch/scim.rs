//! Any SCIM 2.0 server, through a bearer token.

use serde_json::Value;

use super::error::FetchError;
use super::fetcher::{Collector, Fetcher};
use super::paging::{
    Cursor, Following, WantedList, elements, escaped, file_name, one_reply, text_of,
};
use super::session::{Caller, HttpSession};
use super::settings::FetchSettings;

pub struct Scim(Caller);

impl Scim {
    pub fn new(settings: &FetchSettings) -> Result<Self, FetchError> {
        let bearer = format!("Bearer {}", settings.secret()?.token());
        let caller = Caller::new(settings.api()?.trim_end_matches("/Users"))
            .header("Accept", "application/scim+json, application/json");
        Ok(Self(caller.secret_header("Authorization", bearer)))
    }
}

impl Collector for Scim {
    fn address(&self) -> String {
        self.0.base.clone()
    }

    fn check(&self, session: &HttpSession) -> Result<(), FetchError> {
        let probes = [
            ("/Users?count=1", "the right to read users"),
            ("/Groups?count=1", "the right to read groups"),
        ];
        if let Err(error) = session.get(&self.0, probes[0].0)
            && error.status() != Some(403)
        {
            return Err(error.into_refused_sign_in("check the token"));
        }
        let lacks = session.lacking(&self.0, &probes)?;
        if lacks.is_empty() { Ok(()) } else { Err(FetchError::Lacks(lacks)) }
    }

    fn collect(&self, fetcher: &Fetcher) -> Result<(), FetchError> {
        fetcher.each("Listing users and groups", &["Users", "Groups"], |list| {
            let (file, url) = (
                format!("{}.json", list.to_lowercase()),
                self.0.url(&format!("/{list}?count=100")),
            );
            let wanted = WantedList::new(*list, file, url, next_page);
            fetcher.require(&self.0, &WantedList { dropped: &["Resources.password"], ..wanted })
        })?;
        let group =
            |it: &Value| Some((text_of(&it["id"])?, it["members"].as_array().map(Vec::len)));
        let mut groups = fetcher.picked("groups.json", "/Resources", group)?;
        // Some servers list every group as empty, and give members only for one at a time.
        let lists_members = groups.iter().any(|(_, members)| members.is_some_and(|it| it > 0));
        groups.retain(|(_, members)| !lists_members || members.is_none());
        fetcher.each("Listing each group's members", &groups, |(id, _)| {
            let (what, file) =
                (format!("the members of {id}"), format!("groups/{}.json", file_name(id)));
            let url = self.0.url(&format!("/Groups/{}", escaped(id)));
            fetcher.list(&self.0, &WantedList::new(what, file, url, one_reply))
        })?;
        Ok(())
    }
}

fn next_page(page: &Value, cursor: &Cursor) -> Following {
    let total = text_of(&page["totalResults"]).and_then(|total| total.parse::<u64>().ok());
    if total.is_none() && !page["Resources"].is_array() {
        return Err(FetchError::Unexpected);
    }
    let seen = cursor.seen + elements(&page["Resources"]).len() as u64;
    match (text_of(&page["nextCursor"]), total.filter(|&total| seen < total)) {
        (Some(next), _) => Ok(Some(Cursor { seen, ..cursor.with("cursor", next) })),
        (None, Some(total)) if seen == cursor.seen => Err(FetchError::Short { seen, total }),
        (None, Some(_)) => Ok(Some(Cursor { seen, ..cursor.with("startIndex", seen + 1) })),
        (None, None) => Ok(None),
    }
}

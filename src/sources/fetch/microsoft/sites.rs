//! The sites and their subsites, and the libraries in each.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::api::next_page;
use crate::sources::fetch::error::FetchError;
use crate::sources::fetch::fetcher::Fetcher;
use crate::sources::fetch::paging::{HIDDEN, WantedList, escaped, file_name, one_reply, text_of};
use crate::sources::fetch::session::Caller;
use crate::sources::fetch::settings::web_address;
use crate::support::{hash, net};

/// A document library, or somebody's OneDrive.
pub struct Library {
    pub id: String,
    pub title: String,
    /// The address of the site that holds it, or of the one above if that is a subsite.
    pub collection: String,
}

struct Site {
    id: String,
    url: String,
    collection: String,
    is_personal: bool,
}

/// Where Graph describes the site at an address, which may be that of a page in it.
pub fn path_of(address: &str) -> Result<String, FetchError> {
    let url = net::address(&web_address(address)?)?;
    let host = url.host_str().unwrap_or_default();
    Ok(match Vec::from_iter(url.path().split('/'))[..] {
        [_, kind @ ("sites" | "teams" | "personal"), name, ..] => {
            format!("/sites/{host}:/{kind}/{name}")
        }
        ["", ""] => format!("/sites/{host}"),
        _ => return Err(FetchError::Choice(format!("{address} is not the address of a site"))),
    })
}

pub fn libraries(fetcher: &Fetcher, graph: &Caller) -> Result<Vec<Library>, FetchError> {
    let (mut sites, mut libraries) = (top_sites(fetcher, graph)?, Vec::new());
    let (mut seen_sites, mut seen_libraries) = (FxHashSet::default(), FxHashSet::default());
    loop {
        sites.retain(|site| seen_sites.insert(site.id.clone()));
        if sites.is_empty() {
            return Ok(libraries);
        }
        let found = fetcher.each("Listing each site's libraries", &sites, |site| {
            Ok((site.libraries(fetcher, graph)?, site.subsites(fetcher, graph)?))
        })?;
        sites.clear();
        for (own, subsites) in found {
            libraries.extend(own.into_iter().filter(|it| seen_libraries.insert(it.id.clone())));
            sites.extend(subsites);
        }
    }
}

fn top_sites(fetcher: &Fetcher, graph: &Caller) -> Result<Vec<Site>, FetchError> {
    fetcher.progress().begin("Listing sites", 0)?;
    if fetcher.settings.only.is_empty() {
        let (file, url) = (format!("{HIDDEN}/sites.json"), graph.url("/sites/getAllSites"));
        fetcher.require(graph, &WantedList::new("the sites", &file, url, next_page))?;
        return fetcher.picked(&file, "/value", Site::of);
    }
    let chosen = |address: &String| {
        let file = format!("{HIDDEN}/site/{}.json", hash::short(address, 32));
        let wanted = WantedList::new(address, &file, graph.url(&path_of(address)?), one_reply);
        match fetcher.save(graph, &wanted) {
            Err(error) if error.status() == Some(404) => {
                Err(FetchError::Choice(format!("there is no site at {address}")))
            }
            saved => {
                saved.and_then(|()| Site::of(&fetcher.reply(&file)?).ok_or(FetchError::Unexpected))
            }
        }
    };
    fetcher.settings.only.iter().map(chosen).collect()
}

impl Site {
    fn of(record: &Value) -> Option<Self> {
        let (id, url) = (text_of(&record["id"])?, text_of(&record["webUrl"]).unwrap_or_default());
        let url = url.trim_end_matches('/').to_owned();
        Some(Self {
            id,
            collection: url.clone(),
            url,
            is_personal: record["isPersonalSite"] == true,
        })
    }

    fn libraries(&self, fetcher: &Fetcher, graph: &Caller) -> Result<Vec<Library>, FetchError> {
        let shown = format!("drives/{}.json", file_name(&self.id));
        let file = format!("{HIDDEN}/{shown}");
        let path = format!("/sites/{}/drives?$select=id,name,driveType,webUrl", escaped(&self.id));
        let wanted = WantedList {
            remedy: "Unlock the site or give the application access to it, and fetch again.",
            ..WantedList::new(
                format!("the libraries of {}", self.url),
                &file,
                graph.url(&path),
                next_page,
            )
        };
        fetcher.list(graph, &wanted)?;
        let library = |it: &Value| {
            let title = format!("{} in {}", it["name"].as_str().unwrap_or("a library"), self.url);
            Some(Library { id: text_of(&it["id"])?, title, collection: self.collection.clone() })
        };
        let libraries = fetcher.picked(&file, "/value", library)?;
        // Nothing would tell the reader what an empty list is of.
        if !libraries.is_empty() {
            fetcher.staging.link(&fetcher.staging.path(&file), &shown)?;
        }
        Ok(libraries)
    }

    fn subsites(&self, fetcher: &Fetcher, graph: &Caller) -> Result<Vec<Self>, FetchError> {
        let file = format!("{HIDDEN}/subsites/{}.json", file_name(&self.id));
        if !self.is_personal {
            let url = graph.url(&format!("/sites/{}/sites", escaped(&self.id)));
            let what = format!("the subsites of {}", self.url);
            fetcher.list(graph, &WantedList::new(what, &file, url, next_page))?;
        }
        let below =
            |it: &Value| Some(Self { collection: self.collection.clone(), ..Self::of(it)? });
        fetcher.picked(&file, "/value", below)
    }
}

//! The company's folder trees.

use fastrand::Rng;
use smol_str::format_smolstr;

use super::Company;
use super::people::{self, Staff};
use super::words::{self, DEPARTMENTS, group, numbered, pick};
use crate::model::{Doc, Grant, Inherit, Name, Principal};

const DEEPEST: usize = 30;
const DOCS_TO_A_FOLDER: usize = 10;

/// Of every hundred documents and subfolders, how many go to each zone.
const SHARES: [(Zone, u32); 7] = [
    (Zone::Company, 6),
    (Zone::Department, 17),
    (Zone::Team, 42),
    (Zone::Project, 16),
    (Zone::Personal, 15),
    (Zone::Vault, 3),
    (Zone::Chain, 1),
];

pub struct Folders {
    pub all: Vec<Folder>,
    /// By zone: the positions in `all` that take documents.
    zones: [Vec<usize>; SHARES.len()],
    /// No folder's number is higher.
    most: usize,
}

pub struct Folder {
    pub doc: Doc,
    pub zone: Zone,
    /// The team that writes here.
    pub team: usize,
    /// The one person who writes here, if there is only one.
    pub owner: Option<usize>,
    depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Zone {
    Company,
    Department,
    Team,
    Project,
    Personal,
    /// Sensitive, and closed to all but a department's leads.
    Vault,
    Chain,
}

impl Folders {
    pub fn build(company: &Company, staff: &Staff, rng: &mut Rng) -> Self {
        let wanted = company.docs / DOCS_TO_A_FOLDER;
        let most = 100 + 2 * wanted + staff.users.len() + company.chain;
        let mut folders = Self { all: Vec::new(), zones: Default::default(), most };
        let handbook = folders.root("Handbook", "wiki", Zone::Company, 0);
        folders.open(handbook, Inherit::Add, group(people::STAFF));
        if company.huge_group > 0 {
            let notices = folders.root("All hands", "wiki", Zone::Company, 0);
            folders.open(notices, Inherit::Add, group(people::ALL_HANDS));
        }
        for department in 0..DEPARTMENTS.len() {
            folders.add_department(department, staff);
        }
        let projects = folders.root("Projects", "chat", Zone::Project, 0);
        for project in &staff.projects {
            let at = folders.child(projects, project.clone(), Zone::Project);
            folders.all[at].team = rng.usize(0..staff.teams.len());
            folders.open(at, Inherit::Replace, group(project));
        }
        folders.add_personal(staff, wanted / 4 + 1, rng);
        while folders.all.len() < wanted {
            folders.add_branch(staff, rng);
        }
        if let Some(outermost) = &staff.chain {
            folders.add_chain(outermost, company.chain);
        }
        folders
    }

    /// A folder that takes documents.
    pub fn pick(&self, rng: &mut Rng) -> usize {
        loop {
            let (zone, _) = words::weighted(&SHARES, |&(_, share)| share, rng).1;
            if let Some(&folder) = rng.choice(&self.zones[*zone as usize]) {
                return folder;
            }
        }
    }

    fn add_department(&mut self, at: usize, staff: &Staff) {
        let department = &DEPARTMENTS[at];
        let teams = || staff.teams.iter().enumerate().filter(|(_, team)| team.department == at);
        let Some((first, first_team)) = teams().next() else { return };
        let root = self.root(department.name, department.source, Zone::Department, first);
        self.open(root, Inherit::Add, group(department.id));
        for (number, team) in teams() {
            let folder = self.child(root, team.id.clone(), Zone::Team);
            self.all[folder].team = number;
            self.open(folder, Inherit::Restrict, group(&team.id));
        }
        if let Some(name) = department.vault {
            let vault = self.child(root, name.into(), Zone::Vault);
            self.all[vault].owner = Some(first_team.members[0]);
            self.all[vault].doc.access.confidential = true;
            self.open(vault, Inherit::Replace, group(&people::leads(at)));
        }
    }

    fn add_personal(&mut self, staff: &Staff, most: usize, rng: &mut Rng) {
        let root = self.root("Personal drives", "drive", Zone::Personal, 0);
        let teams = staff.teams.iter().enumerate();
        let mut people: Vec<_> =
            teams.flat_map(|(at, team)| team.members.iter().map(move |&user| (at, user))).collect();
        rng.shuffle(&mut people);
        for (team, user) in people.into_iter().take(most) {
            let at = self.child(root, staff.users[user].label().into(), Zone::Personal);
            (self.all[at].team, self.all[at].owner) = (team, Some(user));
            self.open(at, Inherit::Replace, staff.grant_to(user));
        }
    }

    /// A run of nested subfolders: mostly one or two, now and then very many.
    fn add_branch(&mut self, staff: &Staff, rng: &mut Rng) {
        let mut at = self.pick(rng);
        let length = if rng.u32(0..60) == 0 { DEEPEST } else { rng.usize(1..3) };
        for _ in 0..length.min(DEEPEST - self.all[at].depth) {
            let (zone, team) = (self.all[at].zone, &staff.teams[self.all[at].team]);
            at = self.child(at, words::folder(team.department, rng), zone);
            match (zone, rng.u32(0..40)) {
                (Zone::Vault | Zone::Personal | Zone::Company, _) | (_, 4..) => {
                    self.zones[zone as usize].push(at)
                }
                (_, 0) => self.open(at, Inherit::Replace, group(&team.id)),
                (Zone::Department, 1) => self.open(at, Inherit::Restrict, group(&team.id)),
                (_, 2) => {
                    let contractors = Principal::Group(people::CONTRACTORS.into());
                    self.all[at].doc.access.deny.push(contractors.into());
                    self.zones[zone as usize].push(at);
                }
                _ => self.open(at, Inherit::Add, group(&pick(&staff.teams, rng).id)),
            }
        }
    }

    fn add_chain(&mut self, outermost: &str, depth: usize) {
        let mut at = self.root("Archive", "drive", Zone::Chain, 0);
        self.all[at].doc.access.allow = Some(vec![group(outermost)]);
        for level in 1..depth {
            at = self.child(at, format_smolstr!("Level {level}"), Zone::Chain);
        }
        self.zones[Zone::Chain as usize].push(at);
    }

    /// Gives a folder its list, and lets it take documents.
    fn open(&mut self, at: usize, inherit: Inherit, grant: Grant) {
        let folder = &mut self.all[at];
        (folder.doc.access.inherit, folder.doc.access.allow) = (inherit, Some(vec![grant]));
        self.zones[folder.zone as usize].push(at);
    }

    fn root(&mut self, title: &str, source: &str, zone: Zone, team: usize) -> usize {
        let doc = self.container(title.into(), Some(source.into()));
        self.all.push(Folder { doc, zone, team, owner: None, depth: 1 });
        self.all.len() - 1
    }

    fn child(&mut self, parent: usize, title: Name, zone: Zone) -> usize {
        let above = &self.all[parent];
        let doc = self.container(title, above.doc.content.source.clone());
        let doc = Doc { parent: Some(above.doc.id.clone()), ..doc };
        self.all.push(Folder { doc, zone, depth: above.depth + 1, ..*above });
        self.all.len() - 1
    }

    fn container(&self, title: Name, source: Option<Name>) -> Doc {
        let mut doc = Doc { container: true, ..Doc::new(numbered("f", self.all.len(), self.most)) };
        (doc.content.title, doc.content.source) = (Some(title), source);
        doc
    }
}

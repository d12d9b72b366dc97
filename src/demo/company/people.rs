//! The company's people: departments, divisions, teams and projects.

use fastrand::Rng;
use smol_str::format_smolstr;

use super::Company;
use super::words::{self, DEPARTMENTS, numbered, pick};
use crate::model::{Grant, Group, Name, Principal, User, UserKind};

pub const REGIONS: [&str; 3] = ["amer", "emea", "apac"];
pub const STAFF: &str = "staff";
pub const CONTRACTORS: &str = "contractors";
pub const ALL_HANDS: &str = "all-hands";

const TEAM_SIZE: usize = 16;
const TEAMS_IN_A_DIVISION: usize = 8;
const PEOPLE_TO_A_PROJECT: usize = 34;

pub struct Staff {
    pub users: Vec<User>,
    pub groups: Vec<Group>,
    /// Never empty.
    pub teams: Vec<Team>,
    pub projects: Vec<Name>,
    /// The outermost of the chain of groups, if there is one.
    pub chain: Option<Name>,
}

pub struct Team {
    pub id: Name,
    /// A position in [`DEPARTMENTS`].
    pub department: usize,
    /// Active employees, as positions in `users`. Never empty; the first one leads.
    pub members: Vec<usize>,
}

impl Staff {
    pub fn hire(company: &Company, rng: &mut Rng) -> Self {
        let size = company.users.max(company.huge_group).max(1);
        let projects = size.div_ceil(PEOPLE_TO_A_PROJECT);
        let mut staff = Self {
            users: Vec::with_capacity(size),
            groups: Vec::new(),
            teams: Vec::new(),
            projects: (0..projects).map(|at| numbered("project-", at, projects)).collect(),
            chain: None,
        };
        let mut hiring = [None; DEPARTMENTS.len()];
        for at in 0..size {
            let user = staff.person(numbered("u", at, size), &mut hiring, rng);
            staff.users.push(user);
        }
        staff.nest_teams();
        staff.add_huge_group(company.huge_group);
        staff.add_chain(company.chain);
        staff
    }

    pub fn grant_to(&self, user: usize) -> Grant {
        Principal::User(self.users[user].id.clone()).into()
    }

    /// `hiring` holds each department's newest team.
    fn person(&mut self, id: Name, hiring: &mut [Option<usize>], rng: &mut Rng) -> User {
        let (at, (first, last)) = (self.users.len(), words::person(rng));
        let mut user = User::new(id);
        user.kind = match rng.u32(0..100) {
            0..=2 if at > 0 => UserKind::Guest,
            3 if at > 0 => UserKind::External,
            _ => UserKind::Staff,
        };
        let domain = if user.kind == UserKind::Staff { "alder.example" } else { "partner.example" };
        user.email = Some(format!("{first}.{last}{}@{domain}", at + 1).to_lowercase().into());
        user.name = Some(format_smolstr!("{first} {last}"));
        let region = pick(&REGIONS, rng);
        user.region = Some((*region).into());
        if user.kind != UserKind::Staff || rng.u32(0..3) == 0 {
            user.groups.push(pick(&self.projects, rng).clone());
        }
        if user.kind != UserKind::Staff {
            return user;
        }
        let department = words::department(rng);
        user.departments.push(DEPARTMENTS[department].id.into());
        user.groups.push(format_smolstr!("office-{region}"));
        let open = hiring[department].filter(|&team| self.teams[team].members.len() < TEAM_SIZE);
        let team = open.unwrap_or_else(|| {
            let id = format_smolstr!("{}-team-{}", DEPARTMENTS[department].id, self.teams.len());
            self.teams.push(Team { id, department, members: Vec::new() });
            self.teams.len() - 1
        });
        hiring[department] = Some(team);
        user.groups.push(self.teams[team].id.clone());
        match (open, rng.u32(0..100)) {
            (None, _) => {
                user.clearance = true;
                user.groups.push(leads(department));
            }
            (_, 0..=1) => user.active = false,
            (_, 2..=7) => user.groups.push(CONTRACTORS.into()),
            (_, 8..=15) => user.clearance = true,
            _ => {}
        }
        if user.active {
            self.teams[team].members.push(at);
        }
        user
    }

    /// Teams make divisions, divisions make departments, and departments make the staff.
    fn nest_teams(&mut self) {
        for (at, department) in DEPARTMENTS.iter().enumerate() {
            let teams = self.teams.iter().filter(|team| team.department == at);
            let teams: Vec<_> = teams.map(|team| team.id.clone()).collect();
            let divisions: Vec<_> = (1..)
                .zip(teams.chunks(TEAMS_IN_A_DIVISION))
                .map(|(n, teams)| nest(format_smolstr!("{}-division-{n}", department.id), teams))
                .collect();
            self.add_nested(department.id.into(), divisions);
        }
        let departments = DEPARTMENTS.map(|department| Name::from(department.id));
        self.groups.push(nest(STAFF.into(), &departments));
        self.groups.push(Group::new(CONTRACTORS));
        self.groups.extend(self.projects.iter().cloned().map(Group::new));
    }

    fn add_huge_group(&mut self, members: usize) {
        const PART: usize = 1000;
        let part = |(at, users): (usize, &[User])| Group {
            members: users.iter().map(|user| Principal::User(user.id.clone()).into()).collect(),
            ..Group::new(format_smolstr!("{ALL_HANDS}-{}", at + 1))
        };
        if members > 0 {
            let parts = self.users[..members].chunks(PART).enumerate().map(part).collect();
            self.add_nested(ALL_HANDS.into(), parts);
        }
    }

    fn add_chain(&mut self, depth: usize) {
        for link in 0..depth {
            let id = numbered("chain-", link, depth);
            let inner = self.chain.replace(id.clone()).unwrap_or_else(|| self.teams[0].id.clone());
            self.groups.push(nest(id, &[inner]));
        }
    }

    fn add_nested(&mut self, id: Name, parts: Vec<Group>) {
        self.groups.push(nest(id, &parts.iter().map(|part| part.id.clone()).collect::<Vec<_>>()));
        self.groups.extend(parts);
    }
}

/// The group of a department's team leads.
pub fn leads(department: usize) -> Name {
    format_smolstr!("{}-leads", DEPARTMENTS[department].id)
}

pub fn nest(id: Name, inner: &[Name]) -> Group {
    let members = inner.iter().map(|id| Principal::Group(id.clone()).into()).collect();
    Group { members, ..Group::new(id) }
}

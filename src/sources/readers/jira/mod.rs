//! Jira Cloud: the project's Browse permission, then the issue's security level, then a comment's
//! visibility.

mod comments;
mod context;
mod holder;
mod issues;
mod kinds;
mod people;
mod portal;
mod projects;

use crate::sources::ReadError;
use crate::sources::import::{Batch, Intake, Reader, Role};

pub const READER: Reader = Reader {
    replies: kinds::ALL,
    fields: kinds::FIELDS,
    site: super::atlassian::site,
    ..Reader::new(kinds::recognises, read)
};

fn read(intake: &mut Intake) -> Result<Vec<Batch>, ReadError> {
    let mut batch = Batch::new("jira", "Jira", Role::System);
    batch.members_request =
        Some("GET /rest/api/3/group/member?includeInactiveUsers=true&groupname={}");
    batch.users_request = "GET /rest/api/3/users/search, saved as users.json";
    for file in intake.files_of(kinds::DIRECTIONS) {
        intake.pass_over(
            file,
            "it only says which Jira roles or security levels exist; fetch the members of each",
        );
    }
    let projects = projects::Projects::read(intake)?;
    let people = people::read(intake, projects.group_names(), &mut batch)?;
    issues::read(intake, projects, &people, &mut batch)?;
    Ok(vec![batch])
}
